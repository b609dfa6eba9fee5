package io.github.ratelimit.internal.adapter;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.engine.Seats;
import io.github.ratelimit.internal.engine.Waiter;
import io.github.ratelimit.internal.support.Scheduler;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Waits by holding the calling thread, which then goes on with the decision. So thread-locals and event listeners work as usual. */
public record BlockingWaiter(RateLimitClock clock, boolean holdsWorkerThread, boolean mayPause) implements Waiter {

    /** An entry point that has a pool of its own sets this while it runs the application's code. */
    public static final ThreadLocal<@Nullable Seats> SEATS_OF_POOL = new ThreadLocal<>();

    public BlockingWaiter(RateLimitClock clock, boolean holdsWorkerThread) {
        this(clock, holdsWorkerThread, true);
    }

    /** Returns a waiter for an event loop. It waits for a store's answer, and is refused where it would wait for a permit. */
    public static BlockingWaiter thatNeverPauses(RateLimitClock clock) {
        return new BlockingWaiter(clock, false, false);
    }

    /** Returns a future's result. An interrupt is left for the caller's next pause, as a store answers within its timeout. */
    public static <T extends @Nullable Object> T await(CompletableFuture<T> pending) {
        try {
            return pending.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    @Override
    public <T extends @Nullable Object, R extends @Nullable Object> CompletableFuture<R> then(
            CompletableFuture<T> pending, Function<T, CompletableFuture<R>> next) {
        return next.apply(await(pending));
    }

    /** An interrupt ends the pause, and stays set. */
    @Override
    public CompletableFuture<Boolean> pause(long micros) {
        try {
            clock.sleep(TimeUnit.MICROSECONDS.toNanos(micros));
            return completedFuture(true);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return completedFuture(false);
        }
    }

    /** An interrupt ends the wait, and stays set. */
    @Override
    public <T> CompletableFuture<@Nullable T> queue(CompletableFuture<@Nullable T> turn) {
        try {
            turn.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            turn.complete(null);
        } catch (ExecutionException ignored) {
            // The future that is returned has the failure.
        }
        return turn;
    }

    /** As in a servlet container, three quarters of the workers are left to others. */
    @Override
    public int mostAtOnce() {
        return ForkJoinTask.getPool() == Scheduler.WORKERS ? Scheduler.MOST_WORKERS / 4 : Integer.MAX_VALUE;
    }

    @Override
    public @Nullable Seats seatsOfPool() {
        return SEATS_OF_POOL.get();
    }

    @Override
    public Executor blockingWork() {
        return Runnable::run;
    }
}
