package io.github.ratelimit.store.redis;

import io.github.ratelimit.policy.OnStoreFailure;

/** What the Redis store reports about itself. */
public interface RedisMeters {

    RedisMeters NONE = new RedisMeters() {};

    /** Records one script call's round trip. */
    default void roundTrip(long nanos) {}

    /** Counts the start of an outage. */
    default void outage() {}

    /** Counts a decision that was answered from a remembered refusal. */
    default void remembered() {}

    /** Counts a decision that was made without Redis. */
    default void fallback(OnStoreFailure action) {}

    /** Reports the store's gauges. */
    default void watch(RedisStore store) {}
}
