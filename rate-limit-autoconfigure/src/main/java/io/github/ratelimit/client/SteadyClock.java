package io.github.ratelimit.client;

import io.github.ratelimit.RateLimitClock;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.TimeUnit;

/** Starts at the wall clock's time and never steps, so that setting the wall clock changes no wait. */
final class SteadyClock implements RateLimitClock {

    private final long offset = ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()) - System.nanoTime();

    @Override
    public long epochNanos() {
        return System.nanoTime() + offset;
    }

    @Override
    public void sleep(long nanos) throws InterruptedException {
        TimeUnit.NANOSECONDS.sleep(nanos);
    }
}
