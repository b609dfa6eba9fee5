package io.github.ratelimit.engine;

import java.util.Map;

/** Makes the engine's counters. Each is made once and then only run, so a decision looks nothing up. */
public interface Meters {

    Meters NONE = new Meters() {
        @Override
        public Runnable requests(String policy, String plan, Result result) {
            return () -> {};
        }

        @Override
        public Runnable missingKeys(String policy) {
            return () -> {};
        }
    };

    /** What a policy did with a request. */
    enum Result {
        ALLOWED,
        DELAYED,
        REFUSED,
        SHADOW_REFUSED,
        SHED
    }

    /** Returns what counts one request. */
    Runnable requests(String policy, String plan, Result result);

    /** Returns what counts one fall-back to the client address. */
    Runnable missingKeys(String policy);

    /** Returns what {@link #requests} has counted for a policy, over all plans. */
    default Map<Result, Long> counted(String policy) {
        return Map.of();
    }

    /** Reports the engine's gauges. */
    default void watch(Engine engine) {}
}
