package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.store.MemoryBudget;
import org.jspecify.annotations.Nullable;

/** Keeps a {@link LocalFallback} for as long as it is needed. */
final class Fallbacks {
    /** Outages that follow each other this closely go on from the same counts. */
    private static final long KEPT_FOR = Micros.MINUTE;

    private final StoreClock clock;
    private final HeldPlaces places;
    private final MemoryBudget budget;
    private volatile @Nullable LocalFallback fallback;
    private long lastSeenDown;
    private long earlierOverflows;

    Fallbacks(StoreClock clock, HeldPlaces places, MemoryBudget budget) {
        this.clock = clock;
        this.places = places;
        this.budget = budget;
    }

    LocalFallback get() {
        LocalFallback current = fallback;
        return current != null ? current : create();
    }

    boolean exists() {
        return fallback != null;
    }

    private synchronized LocalFallback create() {
        LocalFallback current = fallback;
        if (current == null) {
            current = new LocalFallback(clock, places, budget);
            fallback = current;
            lastSeenDown = clock.nodeNow();
        }
        return current;
    }

    void maintain(boolean serverUp) {
        LocalFallback current = fallback;
        if (current != null) {
            current.store.maintain();
            dropIfUnneeded(serverUp);
        }
    }

    private synchronized void dropIfUnneeded(boolean serverUp) {
        if (!serverUp) {
            lastSeenDown = clock.nodeNow();
        } else if (clock.nodeNow() - lastSeenDown > KEPT_FOR) {
            earlierOverflows = overflows();
            fallback = null;
        }
    }

    long keysHeld() {
        LocalFallback current = fallback;
        return current == null ? 0 : current.store.keysHeld();
    }

    synchronized long overflows() {
        LocalFallback current = fallback;
        return earlierOverflows + (current == null ? 0 : current.store.overflows());
    }
}
