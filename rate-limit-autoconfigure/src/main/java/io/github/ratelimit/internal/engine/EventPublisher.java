package io.github.ratelimit.internal.engine;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.RateLimitEvent;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Policy;
import io.github.ratelimit.internal.support.LogThrottle;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Consumer;

/** Tells the application and the log when a key crosses a line. */
final class EventPublisher {

    private static final System.Logger LOG = System.getLogger("io.github.ratelimit.refusals");

    private record Topic(String policy, RateLimitEvent.Type type) {}

    private final Consumer<RateLimitEvent> events;
    private final RateLimitClock clock;
    private final ConcurrentMap<Topic, LogThrottle> throttles = new ConcurrentHashMap<>();
    private final LogThrottle listenerFailures;

    EventPublisher(Consumer<RateLimitEvent> events, RateLimitClock clock) {
        this.events = events;
        this.clock = clock;
        this.listenerFailures = new LogThrottle(clock);
    }

    void publish(RateLimitEvent.Type type, Reservation reservation, Limit limit) {
        Policy policy = reservation.policy();
        if (type != RateLimitEvent.Type.NEAR_LIMIT) {
            log(type, reservation, limit);
        }
        if (policy.shadow()) {
            return;
        }
        try {
            events.accept(new RateLimitEvent(
                    type, policy.name(), limit.name(), reservation.key().forEvent(), reservation.client.name()));
        } catch (Exception e) {
            String others = listenerFailures.admit();
            if (others != null) {
                LOG.log(
                        System.Logger.Level.ERROR,
                        "A listener for RateLimitEvent failed. The decision stands." + others,
                        e);
            }
        }
    }

    void log(RateLimitEvent.Type type, Reservation reservation, Limit limit) {
        Policy policy = reservation.policy();
        String others = throttles
                .computeIfAbsent(new Topic(policy.name(), type), topic -> new LogThrottle(clock))
                .admit();
        if (others != null) {
            String action =
                    type == RateLimitEvent.Type.BANNED ? "banned" : policy.shadow() ? "would refuse" : "refused";
            LOG.log(
                    System.Logger.Level.INFO,
                    "Policy '" + policy.name() + "' " + action + " " + reservation.key() + ": " + limit.description()
                            + (reservation.isProvisional()
                                    ? " is shared out in an outage, and this node's part is used up."
                                    : " reached.")
                            + others);
        }
    }
}
