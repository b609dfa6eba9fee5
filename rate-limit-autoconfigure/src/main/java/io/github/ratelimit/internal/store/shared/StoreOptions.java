package io.github.ratelimit.internal.store.shared;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a shared store works, whichever server is behind it.
 *
 * @param namespace keeps applications and regions apart
 * @param secret keys the digests, if set
 * @param timeout how long a call waits for the server
 * @param serverTime whether the server's clock rules, rather than the one that the store is given
 */
public record StoreOptions(String namespace, @Nullable String secret, Duration timeout, boolean serverTime) {
    @Override
    public String toString() {
        return "StoreOptions[namespace=" + namespace + "]";
    }
}
