package io.github.ratelimit.internal.method;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.adapter.BlockingWaiter;
import io.github.ratelimit.internal.engine.Waiter;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Waits in a listener's thread, which holds back the messages behind it. It gives up when the listener is stopped. */
final class ListenerWaiter implements Waiter {

    private static final long CHECK_MILLIS = 100;

    private final RateLimitClock clock;
    private final BooleanSupplier stopping;
    private volatile boolean givenUp;

    ListenerWaiter(RateLimitClock clock, BooleanSupplier stopping) {
        this.clock = clock;
        this.stopping = stopping;
    }

    @Override
    public void giveUp() {
        givenUp = true;
    }

    @Override
    public <T extends @Nullable Object, R extends @Nullable Object> CompletableFuture<R> then(
            CompletableFuture<T> pending, Function<T, CompletableFuture<R>> next) {
        return next.apply(BlockingWaiter.await(pending));
    }

    @Override
    public CompletableFuture<Boolean> pause(long micros) {
        return completedFuture(sleep(micros));
    }

    /** Returns false if the listener was stopped first. */
    boolean sleep(long micros) {
        CompletableFuture<Void> over = clock.completeAfter(TimeUnit.MICROSECONDS.toNanos(micros));
        try {
            return await(over);
        } finally {
            over.cancel(false);
        }
    }

    @Override
    public <T> CompletableFuture<@Nullable T> queue(CompletableFuture<@Nullable T> turn) {
        if (!await(turn)) {
            turn.complete(null);
        }
        return turn;
    }

    private boolean await(CompletableFuture<?> end) {
        ConsumerThread consumer = ConsumerThread.CURRENT.get();
        while (!givenUp && !stopping.getAsBoolean()) {
            if (consumer != null) {
                consumer.keepAlive();
            }
            try {
                end.get(CHECK_MILLIS, TimeUnit.MILLISECONDS);
                return true;
            } catch (TimeoutException stillWaiting) {
                // It is time to check on the container again.
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            } catch (ExecutionException e) {
                throw new CompletionException(e.getCause());
            }
        }
        return false;
    }

    @Override
    public Executor blockingWork() {
        return Runnable::run;
    }

    @Override
    public boolean holdsWorkerThread() {
        return false;
    }
}
