package io.github.ratelimit.internal.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.internal.policy.Key;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The callers that wait for a permit. One that holds a worker thread needs a seat here, and one of its own pool if that has any. */
final class WaitingRoom {

    private final Seats seats;

    /** Each pause that is under way, with its waiter. Callers may share a waiter. */
    private final Map<Object, Waiter> paused = new ConcurrentHashMap<>();

    private volatile boolean closed;

    WaitingRoom(int seats) {
        this.seats = new Seats(seats);
    }

    /** Returns how many seats a waiter takes, so that no more of its kind fit than its threads allow. */
    int seatsFor(Waiter waiter) {
        return Math.max(1, seats.size() / waiter.mostAtOnce());
    }

    boolean enter(Key key, int count, @Nullable Seats ofPool) {
        if (ofPool != null && !ofPool.take(key, 1)) {
            return false;
        }
        boolean seated = seats.take(key, count);
        if (!seated && ofPool != null) {
            ofPool.leave(key, 1);
        }
        return seated;
    }

    void leave(Key key, int count, @Nullable Seats ofPool) {
        seats.leave(key, count);
        if (ofPool != null) {
            ofPool.leave(key, 1);
        }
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
