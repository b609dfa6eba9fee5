package io.github.ratelimit.test;

import io.github.ratelimit.RateLimitClock;
import java.time.Duration;

/**
 * The clock for all but the store. Within a test it keeps step with the test's clock. Between tests that one goes back to
 * its start, and this one leaps ahead instead, so that accepted credentials and cached clients expire.
 */
final class CacheClock implements RateLimitClock {

    /** How long a credential counts as accepted. */
    private static final Duration ACCEPTED_FOR = Duration.ofDays(1);

    private final TestRateLimitClock clock;
    private final Duration leap;
    private volatile long lead;

    CacheClock(TestRateLimitClock clock, Duration clientCache) {
        this.clock = clock;
        this.leap = ACCEPTED_FOR.plus(clientCache);
    }

    @Override
    public long epochNanos() {
        return clock.epochNanos() + lead;
    }

    @Override
    public void sleep(long nanos) throws InterruptedException {
        clock.sleep(nanos);
    }

    /** Leaps ahead of where this clock stood before the test's clock went back by so much. */
    synchronized void leap(Duration rewound) {
        lead += rewound.plus(leap).toNanos();
    }
}
