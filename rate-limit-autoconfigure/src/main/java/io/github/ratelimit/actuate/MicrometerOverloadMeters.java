package io.github.ratelimit.actuate;

import io.github.ratelimit.overload.Breaker;
import io.github.ratelimit.overload.Gate;
import io.github.ratelimit.overload.OverloadMeters;
import io.github.ratelimit.policy.Names;
import io.github.ratelimit.policy.Priority;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;

/** The meters of the gates and breakers. */
public final class MicrometerOverloadMeters implements OverloadMeters {

    private final MeterRegistry registry;

    public MicrometerOverloadMeters(MeterRegistry registry) {
        this.registry = registry;
    }

    @Override
    public void watch(String name, Gate gate) {
        startAtZero(name, "overload");
        Gauge.builder("ratelimit.overload.limit", gate, Gate::limit)
                .description("Requests that may be in flight; NaN while there is no limit")
                .tag("gate", name)
                .register(registry);
        Gauge.builder("ratelimit.overload.active", gate, Gate::inFlight)
                .description("Requests in flight")
                .tag("gate", name)
                .register(registry);
        Gauge.builder("ratelimit.overload.queued", gate, Gate::queued)
                .description("Requests that are queueing for a place")
                .tag("gate", name)
                .register(registry);
    }

    @Override
    public void watch(String policy, Breaker breaker) {
        startAtZero(policy, "circuit-open");
        Gauge.builder("ratelimit.circuit.open", breaker, circuit -> circuit.isClosed() ? 0 : 1)
                .description("1 while the circuit is open or on trial")
                .tag("policy", policy)
                .register(registry);
    }

    /** Prometheus sees no increase in a counter that first appears with its count, so an alert would miss a first burst. */
    private void startAtZero(String name, String cause) {
        for (Priority priority : Priority.values()) {
            shed(name, cause, priority, false);
            shed(name, cause, priority, true);
        }
    }

    @Override
    public Runnable shed(String name, String cause, Priority priority, boolean shadow) {
        Counter counter = Counter.builder("ratelimit.overload.shed")
                .description("Requests answered with 503, or that would have been")
                .tags(
                        "gate",
                        name,
                        "cause",
                        cause,
                        "priority",
                        Names.dashed(priority.name()),
                        "mode",
                        shadow ? "shadow" : "enforce")
                .register(registry);
        return counter::increment;
    }
}
