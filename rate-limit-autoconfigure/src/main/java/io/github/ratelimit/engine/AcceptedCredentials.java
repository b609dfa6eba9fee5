package io.github.ratelimit.engine;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.policy.Key;
import io.github.ratelimit.policy.Micros;

/** Digests of the API keys and tokens that the application has lately accepted, by policy. */
final class AcceptedCredentials {

    private static final long LATELY = Micros.DAY;
    private static final long MOST_REMEMBERED = 100_000;

    private final RateLimitClock clock;

    /** Eviction forgives nobody here: a forgotten credential is only unproven again. */
    private final Cache<Long, Long> acceptedAt =
            Caffeine.newBuilder().maximumSize(MOST_REMEMBERED).build();

    AcceptedCredentials(RateLimitClock clock) {
        this.clock = clock;
    }

    long digest(String policy, String credential) {
        return new Key(policy, credential).digest();
    }

    boolean contains(long digest) {
        return age(digest) < LATELY;
    }

    void add(long digest) {
        if (age(digest) > Micros.MINUTE) {
            acceptedAt.put(digest, Micros.now(clock));
        }
    }

    void remove(long digest) {
        acceptedAt.invalidate(digest);
    }

    void forget() {
        acceptedAt.invalidateAll();
    }

    private long age(long digest) {
        Long time = acceptedAt.getIfPresent(digest);
        return time == null ? Long.MAX_VALUE : Micros.now(clock) - time;
    }
}
