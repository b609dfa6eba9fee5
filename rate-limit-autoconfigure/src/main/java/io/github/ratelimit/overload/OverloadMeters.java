package io.github.ratelimit.overload;

import io.github.ratelimit.policy.Priority;

/** Reports on the gates and breakers. A gate has its policy's name, or {@link Overload#NODE}. */
public interface OverloadMeters {

    OverloadMeters NONE = new OverloadMeters() {};

    default void watch(String name, Gate gate) {}

    default void watch(String policy, Breaker breaker) {}

    /** Returns what counts one shed request. */
    default Runnable shed(String name, String cause, Priority priority, boolean shadow) {
        return () -> {};
    }
}
