package io.github.ratelimit.internal.counter;

import io.github.ratelimit.internal.policy.Limit;

/** The sliding window: this window's count, plus the share of the previous window's that is still in view. */
final class SlidingWindowCounter extends Counter {

    private long end = Long.MIN_VALUE;
    private long previous;
    private long current;

    @Override
    public void advance(Limit limit, long now) {
        if (now >= end) {
            previous = now < end + limit.period() ? current : 0;
            current = 0;
            end = limit.windowEnd(now);
        }
    }

    @Override
    public void recallFromFuture(Limit limit, long now, long tolerance) {
        if (end > now + limit.period() + tolerance) {
            end = limit.windowEnd(now);
        }
    }

    @Override
    public long used(Limit limit, long now) {
        long period = limit.period();
        return current + Exact.quotient(previous, Math.min(end - now, period), period - 1, period);
    }

    @Override
    public long untilAtMost(Limit limit, long now, long level) {
        long period = limit.period();
        if (current <= level) {
            return end - Exact.quotient(level - current, period, 0, previous) - now;
        }
        return end + period - Exact.quotient(level, period, 0, current) - now;
    }

    @Override
    public long take(Limit limit, long now, long delay, long permits) {
        current += Exact.countable(current, permits);
        return end;
    }

    @Override
    public void takeInPast(Limit limit, long now, long time, long permits) {
        if (limit.windowEnd(time) == end) {
            take(limit, now, 0, permits);
        } else if (limit.windowEnd(time) == end - limit.period()) {
            previous += Exact.countable(previous, permits);
        }
    }

    @Override
    public void refund(Limit limit, long now, long refundToken, long permits) {
        if (refundToken == end) {
            current = Math.max(0, current - permits);
        } else if (refundToken == end - limit.period()) {
            previous = Math.max(0, previous - permits);
        }
    }

    @Override
    public long newest() {
        return current;
    }

    @Override
    public long freshAt(Limit limit) {
        if (current > 0) {
            return end + limit.period();
        }
        return previous > 0 ? end : Long.MIN_VALUE;
    }

    @Override
    public long[] save() {
        return new long[] {end, current, previous};
    }

    @Override
    public void restore(long[] saved) {
        requireSound(saved.length == 3);
        end = saved[0];
        current = saved[1];
        previous = saved[2];
    }
}
