package io.github.ratelimit.internal.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.internal.policy.Key;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * Bounds the worker threads that wait for a permit. A key gets another seat only while it holds fewer than are free, so one key
 * takes half of them at most, and the next still finds some.
 */
final class WaitingRoom {

    private final int seats;
    private final Map<Key, Integer> takenByKey = new HashMap<>();

    /** Each pause that is under way, with its waiter. Callers may share a waiter. */
    private final Map<Object, Waiter> paused = new ConcurrentHashMap<>();

    private volatile boolean closed;
    private int taken;

    WaitingRoom(int seats) {
        this.seats = seats;
    }

    /** Returns how many seats a waiter takes, so that no more of its kind fit than its threads allow. */
    int seatsFor(Waiter waiter) {
        return Math.max(1, seats / waiter.mostAtOnce());
    }

    synchronized boolean enter(Key key, int count) {
        if (takenByKey.getOrDefault(key, 0) >= seats - taken) {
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

    /** Lets a caller wait, with or without a seat, and counts it meanwhile. */
    CompletableFuture<Boolean> pause(Waiter waiter, long micros) {
        return attend(waiter, () -> waiter.pause(micros));
    }

    /** As {@link #pause}, for a wait that is not measured by the clock. */
    CompletableFuture<Boolean> attend(Waiter waiter, Supplier<CompletableFuture<Boolean>> wait) {
        Object pause = new Object();
        paused.put(pause, waiter);
        if (closed) {
            waiter.giveUp();
        }
        return completedFuture(wait).thenCompose(Supplier::get).whenComplete((stayed, failure) -> paused.remove(pause));
    }

    int paused() {
        return paused.size();
    }

    /** Ends the waits that hold no thread. They would otherwise go on to call an application that has shut down. */
    void close() {
        closed = true;
        paused.values().forEach(Waiter::giveUp);
    }
}
