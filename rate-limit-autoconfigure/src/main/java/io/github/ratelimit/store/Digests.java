package io.github.ratelimit.store;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import io.github.ratelimit.policy.Key;
import java.security.SecureRandom;

/**
 * Reduces a key of any length to 64 bits, for use inside this process. The seed is secret and no digest is ever shown, so
 * a caller can aim neither at another's key nor at one hash bin.
 */
public final class Digests {

    private final Hasher64 hasher;
    private final long kindFactor;

    public Digests() {
        SecureRandom random = new SecureRandom();
        hasher = Hashing.komihash5_0(random.nextLong());
        kindFactor = random.nextLong() | 1;
    }

    public long of(Key key) {
        return hasher.hashCharsToLong(key.text()) + kindFactor * key.kind().hashCode();
    }
}
