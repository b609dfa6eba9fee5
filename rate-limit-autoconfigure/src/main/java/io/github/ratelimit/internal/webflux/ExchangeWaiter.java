package io.github.ratelimit.internal.webflux;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.adapter.AsyncWaiter;
import io.github.ratelimit.internal.support.Scheduler;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** Waits for one request without a thread, and goes on in the request's own event loop. */
final class ExchangeWaiter extends AsyncWaiter implements Executor {

    private final Executor eventLoop;
    private final boolean takesSeat;

    /** The thread that is running one of this request's steps. Only that thread can find itself here. */
    private @Nullable Thread resumed;

    ExchangeWaiter(RateLimitClock clock, Executor eventLoop, boolean takesSeat) {
        super(clock);
        this.eventLoop = eventLoop;
        this.takesSeat = takesSeat;
    }

    @Override
    protected Executor afterWait() {
        return this;
    }

    /** One answer of a store completes several steps, which then need only one hop between them. */
    @Override
    public void execute(Runnable step) {
        if (Thread.currentThread().equals(resumed)) {
            step.run();
            return;
        }
        try {
            eventLoop.execute(() -> resume(step));
        } catch (RejectedExecutionException shutDown) {
            // The step still has permits to give back.
            Scheduler.CALLBACKS.execute(() -> resume(step));
        }
    }

    private void resume(Runnable step) {
        resumed = Thread.currentThread();
        try {
            step.run();
        } finally {
            resumed = null;
        }
    }

    @Override
    public boolean holdsWorkerThread() {
        return takesSeat;
    }
}
