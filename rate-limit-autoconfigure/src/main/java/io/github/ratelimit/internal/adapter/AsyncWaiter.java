package io.github.ratelimit.internal.adapter;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.engine.Waiter;
import io.github.ratelimit.internal.support.Scheduler;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Waits for one call without holding a thread. After a wait, the decision goes on in one of the library's own threads. */
@SuppressWarnings("FutureReturnValueIgnored") // Ending a wait cannot fail.
public class AsyncWaiter implements Waiter {

    /** As many as a servlet container has workers. A slow {@link ClientResolver} holds up only those who need it. */
    private static final Executor LOOKUPS = Scheduler.newPool("rate-limit-lookups", 200);

    private final RateLimitClock clock;
    private volatile boolean givenUp;

    /** Ends the latest wait. A call has one at a time, and may have millions in a row. */
    private volatile Runnable endWait = () -> {};

    public AsyncWaiter(RateLimitClock clock) {
        this.clock = clock;
    }

    @Override
    public <T extends @Nullable Object, R extends @Nullable Object> CompletableFuture<R> then(
            CompletableFuture<T> pending, Function<T, CompletableFuture<R>> next) {
        return pending.isDone() ? pending.thenCompose(next) : pending.thenComposeAsync(next, afterWait());
    }

    /** Returns where the decision goes on after a wait. */
    protected Executor afterWait() {
        return Scheduler.CALLBACKS;
    }

    @Override
    public CompletableFuture<Boolean> pause(long micros) {
        CompletableFuture<Void> over = clock.completeAfter(TimeUnit.MICROSECONDS.toNanos(micros));
        onGiveUp(() -> over.cancel(false));
        return over.thenApply(passed -> true)
                .exceptionallyCompose(
                        failure -> givenUp ? completedFuture(false) : CompletableFuture.failedFuture(failure));
    }

    @Override
    public <T> CompletableFuture<@Nullable T> queue(CompletableFuture<@Nullable T> turn) {
        onGiveUp(() -> turn.complete(null));
        return turn;
    }

    @Override
    public void giveUp() {
        givenUp = true;
        endWait.run();
    }

    private void onGiveUp(Runnable end) {
        endWait = end;
        if (givenUp) {
            end.run();
        }
    }

    @Override
    public Executor blockingWork() {
        return LOOKUPS;
    }

    @Override
    public boolean holdsWorkerThread() {
        return false;
    }
}
