package io.github.ratelimit.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.RateLimitClock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;

/** A clock that moves only when a test moves it. Waiters wake when their time comes. */
public final class ManualClock implements RateLimitClock {

    /** A Friday, and the start of a month. */
    public static final Instant START = Instant.parse("2027-01-01T00:00:00Z");

    private final List<Long> deadlines = new ArrayList<>();
    private volatile long nanos;

    public ManualClock() {
        set(START);
    }

    @Override
    public long epochNanos() {
        return nanos;
    }

    public synchronized void set(Instant time) {
        nanos = ChronoUnit.NANOS.between(Instant.EPOCH, time);
        notifyAll();
    }

    public synchronized void advance(Duration duration) {
        nanos += duration.toNanos();
        notifyAll();
    }

    public void advanceSeconds(long seconds) {
        advance(Duration.ofSeconds(seconds));
    }

    public void advanceMicros(long micros) {
        advance(Duration.of(micros, ChronoUnit.MICROS));
    }

    @Override
    public synchronized void sleep(long duration) throws InterruptedException {
        Long deadline = nanos + duration;
        deadlines.add(deadline);
        try {
            while (nanos < deadline) {
                wait();
            }
        } finally {
            deadlines.remove(deadline);
        }
    }

    /** Returns how long each waiter has left, shortest first. */
    public synchronized List<Duration> waits() {
        return deadlines.stream()
                .sorted()
                .map(deadline -> Duration.ofNanos(deadline - nanos))
                .toList();
    }

    public void awaitWaiters(int count) {
        Eventually.holds(() -> assertThat(waits()).hasSize(count));
    }
}
