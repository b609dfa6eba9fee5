package io.github.ratelimit.internal.counter;

import io.github.ratelimit.internal.policy.Limit;

/** Requests in flight. Only their end frees a place, so a wait is no more than a hint. */
final class InFlightCounter extends Counter {

    private long used;

    @Override
    public void advance(Limit limit, long now) {}

    @Override
    public long used(Limit limit, long now) {
        return used;
    }

    @Override
    public long untilAtMost(Limit limit, long now, long level) {
        return limit.period();
    }

    @Override
    public long take(Limit limit, long now, long delay, long permits) {
        used += permits;
        return now;
    }

    @Override
    public void refund(Limit limit, long now, long refundToken, long permits) {
        used = Math.max(0, used - permits);
    }

    @Override
    public long freshAt(Limit limit) {
        return used == 0 ? Long.MIN_VALUE : Long.MAX_VALUE;
    }

    @Override
    public long[] save() {
        return new long[] {used};
    }

    @Override
    public void restore(long[] saved) {
        requireSound(saved.length == 1);
        used = saved[0];
    }
}
