package io.github.ratelimit.engine;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.policy.Key;
import io.github.ratelimit.policy.Micros;
import io.github.ratelimit.store.Digests;

/** Digests of the API keys and tokens that the application has lately accepted, by policy. */
final class AcceptedCredentials {

    private static final long LATELY = Micros.DAY;
    private static final long MOST_REMEMBERED = 100_000;

    private final RateLimitClock clock;
    private final Digests digests = new Digests();

    /** Eviction forgives nobody here: a forgotten credential is only unproven again. */
    private final Cache<Long, Long> acceptedAt =
            Caffeine.newBuilder().maximumSize(MOST_REMEMBERED).build();

    AcceptedCredentials(RateLimitClock clock) {
        this.clock = clock;
    }

    long digest(String policy, String credential) {
        return digests.of(new Key(policy, credential));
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

    private long age(long digest) {
        Long time = acceptedAt.getIfPresent(digest);
        return time == null ? Long.MAX_VALUE : Micros.now(clock) - time;
    }
}
