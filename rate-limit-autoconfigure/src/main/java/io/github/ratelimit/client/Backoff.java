package io.github.ratelimit.client;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** Chooses the wait after a refusal. It is random, so that callers who were refused together do not return together. */
record Backoff(Duration base, Duration cap) {

    private static final long NARROWEST_JITTER = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long WIDEST_JITTER = TimeUnit.SECONDS.toNanos(1);

    /** Returns nanoseconds. Jitter alone never takes a {@code Retry-After} past the budget. */
    long after(int attempt, Advice advice, long budget) {
        Long retryAfter = advice.retryAfter();
        if (retryAfter != null) {
            long jitter = upTo(Math.max(NARROWEST_JITTER, Math.min(retryAfter / 10, WIDEST_JITTER)));
            return Math.max(retryAfter, Math.min(retryAfter + jitter, budget));
        }
        long ceiling = (long) Math.min(Math.scalb((double) base.toNanos(), attempt - 1), (double) cap.toNanos());
        return Math.max(upTo(ceiling), advice.spentFor());
    }

    private static long upTo(long nanos) {
        return 1 + ThreadLocalRandom.current().nextLong(nanos);
    }
}
