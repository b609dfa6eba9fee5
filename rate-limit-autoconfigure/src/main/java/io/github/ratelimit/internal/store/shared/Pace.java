package io.github.ratelimit.internal.store.shared;

import java.util.concurrent.TimeUnit;

/**
 * Says when a batch may follow one that is not answered yet. Its {@link BatchQueue}'s lock guards it.
 *
 * <p>On a near server it never may: the wait is short, and larger batches save the server work. On a distant one, batches leave
 * at even intervals, so that a call waits only a small part of a round trip.
 */
final class Pace {

    private static final long DISTANT_FROM_NANOS = TimeUnit.MILLISECONDS.toNanos(4);
    private static final long LEAST_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(2);
    private static final int BATCHES_IN_ROUND_TRIP = 12;

    /** One slow reply is more likely a pause than a distance. */
    private static final int SLOW_REPLIES_TO_BE_DISTANT = 4;

    private int slowReplies;
    private long intervalNanos;
    private long leftAtNanos;

    void left(long now) {
        leftAtNanos = now;
    }

    void answeredAfter(long nanos) {
        slowReplies = nanos < DISTANT_FROM_NANOS ? 0 : Math.min(slowReplies + 1, SLOW_REPLIES_TO_BE_DISTANT);
        intervalNanos = Math.max(LEAST_INTERVAL_NANOS, nanos / BATCHES_IN_ROUND_TRIP);
    }

    boolean isDistant() {
        return slowReplies == SLOW_REPLIES_TO_BE_DISTANT;
    }

    long nanosUntilNext(long now) {
        return leftAtNanos + intervalNanos - now;
    }
}
