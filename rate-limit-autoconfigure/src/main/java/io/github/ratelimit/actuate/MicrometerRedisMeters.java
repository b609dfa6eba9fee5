package io.github.ratelimit.actuate;

import io.github.ratelimit.policy.Names;
import io.github.ratelimit.policy.OnStoreFailure;
import io.github.ratelimit.store.redis.RedisMeters;
import io.github.ratelimit.store.redis.RedisStore;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** The Redis store's meters. */
public final class MicrometerRedisMeters implements RedisMeters {

    private final MeterRegistry registry;
    private final Timer roundTrips;
    private final Counter outages;
    private final Counter remembered;
    private final Map<OnStoreFailure, Counter> fallbacks = new EnumMap<>(OnStoreFailure.class);

    public MicrometerRedisMeters(MeterRegistry registry) {
        this.registry = registry;
        this.roundTrips = Timer.builder("ratelimit.redis.calls")
                .description("Round trips of script calls, each with one decision or more")
                .register(registry);
        this.outages = Counter.builder("ratelimit.redis.outages")
                .description("Times that Redis went silent or answered with an error")
                .register(registry);
        this.remembered = Counter.builder("ratelimit.redis.remembered")
                .description("Decisions answered from memory, without a call to Redis")
                .register(registry);
        for (OnStoreFailure action : OnStoreFailure.values()) {
            fallbacks.put(
                    action,
                    Counter.builder("ratelimit.redis.fallbacks")
                            .description("Decisions made by on-store-failure")
                            .tag("action", Names.dashed(action.name()))
                            .register(registry));
        }
    }

    @Override
    public void roundTrip(long nanos) {
        roundTrips.record(nanos, TimeUnit.NANOSECONDS);
    }

    @Override
    public void outage() {
        outages.increment();
    }

    @Override
    public void remembered() {
        remembered.increment();
    }

    @Override
    public void fallback(OnStoreFailure action) {
        Objects.requireNonNull(fallbacks.get(action)).increment();
    }

    @Override
    public void watch(RedisStore store) {
        Gauge.builder("ratelimit.redis.up", store, watched -> watched.isUp() ? 1 : 0)
                .description("Whether decisions go to Redis")
                .register(registry);
    }
}
