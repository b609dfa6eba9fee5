package io.github.ratelimit.internal.store.shared;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.internal.policy.Names;
import io.github.ratelimit.internal.policy.OnStoreFailure;
import io.github.ratelimit.internal.support.Meters;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;
import java.util.function.LongConsumer;

/** What a shared store reports about itself, under {@code ratelimit.<store>}. */
final class StoreMeters {

    private final Meters meters;
    private final String server;
    private final String prefix;
    private final LongConsumer roundTrips;
    private final Meters.Count outages;
    private final Meters.Count remembered;
    private final Map<OnStoreFailure, Meters.Count> fallbacks = new EnumMap<>(OnStoreFailure.class);

    StoreMeters(Remote remote, Meters meters) {
        this.meters = meters;
        this.server = remote.name();
        this.prefix = "ratelimit." + remote.storeType();
        this.roundTrips =
                meters.timer(prefix + ".calls", "Round trips to " + server + ", each with one decision or more");
        this.outages =
                meters.counter(prefix + ".outages", "Times that " + server + " went silent or answered with an error");
        this.remembered =
                meters.counter(prefix + ".remembered", "Decisions answered from memory, without a call to " + server);
        for (OnStoreFailure action : OnStoreFailure.values()) {
            fallbacks.put(
                    action,
                    meters.counter(
                            prefix + ".fallbacks",
                            "Decisions made by on-store-failure",
                            "action",
                            Names.dashed(action.name())));
        }
    }

    void watch(BooleanSupplier up, IntSupplier nodes) {
        meters.gauge(prefix + ".nodes", "Nodes among which a limit is shared out in an outage", nodes::getAsInt);
        meters.gauge(prefix + ".up", "Whether decisions go to " + server, () -> up.getAsBoolean() ? 1 : 0);
    }

    void roundTrip(long nanos) {
        roundTrips.accept(nanos);
    }

    void outage() {
        outages.increment();
    }

    void remembered() {
        remembered.increment();
    }

    void fallback(OnStoreFailure action) {
        requireNonNull(fallbacks.get(action)).increment();
    }
}
