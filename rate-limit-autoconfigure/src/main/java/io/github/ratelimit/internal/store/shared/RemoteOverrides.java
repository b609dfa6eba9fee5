package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.store.OverrideStore;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The fleet's live changes, on the server. A failure here starts no outage: decisions find that out for themselves. */
final class RemoteOverrides implements OverrideStore {

    /** A server that is a cluster keeps the changes with its first shard. */
    private static final int SHARD = 0;

    private final Dispatcher dispatcher;
    private final Duration timeout;

    RemoteOverrides(Dispatcher dispatcher, Duration timeout) {
        this.dispatcher = dispatcher;
        this.timeout = timeout;
    }

    @Override
    public @Nullable String read() {
        return replace("", "");
    }

    @Override
    public @Nullable String replace(String expected, String text) {
        Link link = dispatcher.availability.link();
        if (link == null || !dispatcher.isUp(SHARD)) {
            return null;
        }
        try {
            return link.exchangeOverrides(expected, text)
                    .toCompletableFuture()
                    .get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return null;
        } catch (ExecutionException | TimeoutException | RuntimeException e) {
            return null;
        }
    }
}
