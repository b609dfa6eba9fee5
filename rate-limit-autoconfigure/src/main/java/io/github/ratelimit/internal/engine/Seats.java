package io.github.ratelimit.internal.engine;

import io.github.ratelimit.internal.policy.Key;
import java.util.HashMap;
import java.util.Map;

/**
 * Bounds the threads that wait for a permit. A key gets another seat only while it holds fewer than are free, so one key takes half
 * of them at most, and the next still finds some.
 */
public final class Seats {

    private final int seats;
    private final Runnable whenTurnedAway;
    private final Map<Key, Integer> takenByKey = new HashMap<>();
    private int taken;

    public Seats(int seats) {
        this(seats, () -> {});
    }

    public Seats(int seats, Runnable whenTurnedAway) {
        this.seats = seats;
        this.whenTurnedAway = whenTurnedAway;
    }

    int size() {
        return seats;
    }

    synchronized boolean take(Key key, int count) {
        if (takenByKey.getOrDefault(key, 0) >= seats - taken) {
            whenTurnedAway.run();
            return false;
        }
        takenByKey.merge(key, count, Integer::sum);
        taken += count;
        return true;
    }

    synchronized void leave(Key key, int count) {
        takenByKey.computeIfPresent(key, (same, held) -> held == count ? null : held - count);
        taken -= count;
    }
}
