package io.github.ratelimit.internal.counter;

import io.github.ratelimit.internal.policy.Limit;

/** A count that ends with its fixed window or calendar period. */
public class WindowCounter extends Counter {

    protected long end = Long.MIN_VALUE;
    protected long used;

    @Override
    public void advance(Limit limit, long now) {
        if (now >= end) {
            set(limit.windowEnd(now), 0);
        }
    }

    @Override
    public void recallFromFuture(Limit limit, long now, long tolerance) {
        if (endsAhead(limit, now, tolerance)) {
            set(limit.windowEnd(now), used);
        }
    }

    protected final boolean endsAhead(Limit limit, long now, long tolerance) {
        return end > now + limit.period() + tolerance;
    }

    @Override
    public final long used(Limit limit, long now) {
        return used;
    }

    @Override
    public final long untilAtMost(Limit limit, long now, long level) {
        return end - now;
    }

    @Override
    public final long take(Limit limit, long now, long delay, long permits) {
        set(end, used + Exact.countable(used, permits));
        return end;
    }

    @Override
    public final void takeInPast(Limit limit, long now, long time, long permits) {
        if (limit.windowEnd(time) == end) {
            take(limit, now, 0, permits);
        }
    }

    @Override
    public final void refund(Limit limit, long now, long refundToken, long permits) {
        if (refundToken == end) {
            set(end, Math.max(0, used - permits));
        }
    }

    @Override
    public long freshAt(Limit limit) {
        return used == 0 ? Long.MIN_VALUE : end;
    }

    @Override
    public long[] save() {
        return new long[] {end, used};
    }

    @Override
    public void restore(long[] saved) {
        requireSound(saved.length == 2);
        set(saved[0], saved[1]);
    }

    protected void set(long end, long used) {
        this.end = end;
        this.used = used;
    }
}
