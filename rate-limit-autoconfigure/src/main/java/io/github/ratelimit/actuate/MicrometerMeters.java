package io.github.ratelimit.actuate;

import io.github.ratelimit.engine.Engine;
import io.github.ratelimit.engine.Meters;
import io.github.ratelimit.policy.Names;
import io.github.ratelimit.store.Store;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The limiter's meters. Tags hold only names from the settings, never anything that a caller sent. */
public final class MicrometerMeters implements Meters {

    private final MeterRegistry registry;
    private final Map<String, Map<Counter, Result>> byPolicy = new ConcurrentHashMap<>();

    public MicrometerMeters(MeterRegistry registry) {
        this.registry = registry;
    }

    @Override
    public Runnable requests(String policy, String plan, Result result) {
        Counter counter = Counter.builder("ratelimit.requests")
                .description("Requests that a policy decided on")
                .tags("policy", policy, "plan", plan, "outcome", Names.dashed(result.name()))
                .register(registry);
        byPolicy.computeIfAbsent(policy, absent -> new ConcurrentHashMap<>()).put(counter, result);
        return counter::increment;
    }

    @Override
    public Map<Result, Long> counted(String policy) {
        Map<Result, Long> counts = new EnumMap<>(Result.class);
        byPolicy.getOrDefault(policy, Map.of())
                .forEach((counter, result) -> counts.merge(result, (long) counter.count(), Long::sum));
        return counts;
    }

    @Override
    public Runnable missingKeys(String policy) {
        Counter counter = Counter.builder("ratelimit.key.missing")
                .description("Requests counted by address because they had no value for the key")
                .tag("policy", policy)
                .register(registry);
        return counter::increment;
    }

    @Override
    public void watch(Engine engine) {
        Gauge.builder("ratelimit.keys", engine.store(), Store::keysHeld)
                .description("Keys held in memory, one for each client under each limit")
                .register(registry);
        FunctionCounter.builder("ratelimit.keys.overflow", engine.store(), Store::overflows)
                .description("Decisions on a new client for which memory had no room")
                .register(registry);
        Gauge.builder("ratelimit.waiting", engine, Engine::waiting)
                .description("Calls that are waiting for a permit")
                .register(registry);
    }
}
