package io.github.ratelimit.internal.engine;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * How one caller waits. The engine never blocks: whenever it needs a store's answer or must let time pass, it hands the wait to
 * the caller's waiter. A servlet's waiter holds its thread, and an asynchronous one goes on later in another.
 */
public interface Waiter {

    /** Runs {@code next} once {@code pending} is complete, in a thread that may read the caller and run the application's code. */
    <T extends @Nullable Object, R extends @Nullable Object> CompletableFuture<R> then(
            CompletableFuture<T> pending, Function<T, CompletableFuture<R>> next);

    /** Completes with true when the time has passed, or with false if the caller gives up first.  */
    CompletableFuture<Boolean> pause(long micros);

    /** Lets the caller stand in a queue until {@code turn} is complete. If it gives up first, {@code turn} is completed with null. */
    <T> CompletableFuture<@Nullable T> queue(CompletableFuture<@Nullable T> turn);

    /** Returns where application code that may block is run, such as a {@link ClientResolver}. */
    Executor blockingWork();

    /** Returns whether a pause keeps one of a server's worker threads. {@code max-waiting} bounds only such callers. */
    boolean holdsWorkerThread();

    /** Returns how many callers like this one may wait at once, if {@code max-waiting} knows nothing of their threads. */
    default int mostAtOnce() {
        return Integer.MAX_VALUE;
    }

    /** Returns the seats of the small pool whose thread this caller holds, if it is not the web server's. */
    default @Nullable Seats seatsOfPool() {
        return null;
    }

    /** Returns false if the caller must be refused where it would otherwise wait for a permit. */
    default boolean mayPause() {
        return true;
    }

    /** Ends the pause that is under way, and any later one. A caller that waits in its own thread is interrupted instead. */
    default void giveUp() {}
}
