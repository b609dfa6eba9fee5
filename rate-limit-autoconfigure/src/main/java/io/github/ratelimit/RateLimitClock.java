package io.github.ratelimit;

import java.util.concurrent.TimeUnit;

/** The time that limits go by. Declare a bean of this type to control time in tests. */
@FunctionalInterface
public interface RateLimitClock {

    /** Returns the nanoseconds since 1970-01-01T00:00Z. */
    long epochNanos();

    /**
     * Holds the calling thread until this clock has advanced by {@code nanos}. By default the wait also ends once that
     * much real time has passed, so a clock that stands still hangs nobody.
     */
    default void sleep(long nanos) throws InterruptedException {
        long start = epochNanos();
        long realStart = System.nanoTime();
        for (long left = nanos;
                left > 0;
                left = nanos - Math.max(epochNanos() - start, System.nanoTime() - realStart)) {
            TimeUnit.NANOSECONDS.sleep(Math.min(left, TimeUnit.MILLISECONDS.toNanos(10)));
        }
    }
}
