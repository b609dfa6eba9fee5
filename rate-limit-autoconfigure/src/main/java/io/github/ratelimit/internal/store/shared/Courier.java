package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.support.Scheduler;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Brings answers to their callers, in order. Waking a batch's callers takes about as long as the server needs for the next batch,
 * so a link's thread that has a next batch to see to leaves that to the courier's thread.
 */
final class Courier {
    /** For fewer answers, waking the courier costs what it saves. */
    static final int LEAST_WORTH_A_THREAD = 4;

    private final Executor thread = Scheduler.newSingleThread("rate-limit-answers");
    private final AtomicInteger undelivered = new AtomicInteger();

    /** Uses the courier's thread if asked to, or if earlier answers are still waiting there. */
    void deliver(Runnable answers, boolean onOtherThread) {
        if (!onOtherThread && undelivered.get() == 0) {
            answers.run();
            return;
        }
        undelivered.incrementAndGet();
        thread.execute(() -> {
            try {
                answers.run();
            } finally {
                undelivered.decrementAndGet();
            }
        });
    }
}
