package io.github.ratelimit.replay.run;

import io.github.ratelimit.RateLimitClock;
import java.util.concurrent.TimeUnit;

/** The time of the line that is being replayed. A wait is noted and ends at once: the next line has its own time. */
final class LogClock implements RateLimitClock {

    private long nanos;
    private long waited;

    void startRequest(long epochMillis) {
        nanos = TimeUnit.MILLISECONDS.toNanos(epochMillis);
        waited = 0;
    }

    @Override
    public long epochNanos() {
        return nanos;
    }

    @Override
    public void sleep(long duration) {
        waited += duration;
    }

    /** Returns the nanoseconds for which the current request would have been held. */
    long waited() {
        return waited;
    }
}
