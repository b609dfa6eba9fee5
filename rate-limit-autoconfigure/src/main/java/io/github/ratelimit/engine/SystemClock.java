package io.github.ratelimit.engine;

import io.github.ratelimit.RateLimitClock;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.TimeUnit;

/**
 * The wall clock, read through the cheaper and steadier {@link System#nanoTime()}. It follows a step forward at once. It
 * follows a step back slowly, because limits free nothing until time has caught up, and every busy client would stall.
 */
public final class SystemClock implements RateLimitClock {

    private static final long TOLERANCE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private volatile long offset = wallOffset();

    @Override
    public long epochNanos() {
        return System.nanoTime() + offset;
    }

    @Override
    public void sleep(long nanos) throws InterruptedException {
        TimeUnit.NANOSECONDS.sleep(nanos);
    }

    /** Called about once a second, from one thread. */
    void followWallClock() {
        long current = offset;
        long drift = wallOffset() - current;
        if (Math.abs(drift) > TOLERANCE_NANOS) {
            offset = current + Math.max(drift, -TOLERANCE_NANOS);
        }
    }

    private static long wallOffset() {
        return ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()) - System.nanoTime();
    }
}
