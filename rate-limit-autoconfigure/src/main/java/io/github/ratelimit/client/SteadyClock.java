package io.github.ratelimit.client;

import io.github.ratelimit.RateLimitClock;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A monotonic clock that starts at the wall clock's time, so that setting the wall clock changes no wait. */
final class SteadyClock implements RateLimitClock {

    private final long offsetNanos = ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()) - System.nanoTime();

    @Override
    public long epochNanos() {
        return System.nanoTime() + offsetNanos;
    }

    @Override
    public void sleep(long nanos) throws InterruptedException {
        TimeUnit.NANOSECONDS.sleep(nanos);
    }

    @Override
    public CompletableFuture<Void> completeAfter(long nanos) {
        return new CompletableFuture<Void>().completeOnTimeout(null, nanos, TimeUnit.NANOSECONDS);
    }
}
