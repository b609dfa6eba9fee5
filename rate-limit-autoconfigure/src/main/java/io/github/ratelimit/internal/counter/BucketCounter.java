package io.github.ratelimit.internal.counter;

import io.github.ratelimit.internal.policy.Limit;

/**
 * Both buckets, as a level that permits raise and time drains. The level is {@code used - progress / period}, kept in
 * whole numbers so that nothing drifts. A booking raises it past the capacity, which makes later callers wait longer.
 *
 * <p>The refund token of a charge is the time at which the bucket, with that charge in it, would be empty.
 */
final class BucketCounter extends Counter {

    private long used;
    private long progress;
    private long updated = Long.MIN_VALUE;

    /** The count per period in force since the last update: time that has passed is not repriced by a new limit. */
    private long rate = 1;

    @Override
    public void advance(Limit limit, long now) {
        if (now > updated) {
            if (used > 0) {
                drain(limit.period(), now - updated);
            }
            updated = now;
        }
        if (limit.count() > 0) {
            rate = limit.count();
        }
    }

    /** Advancing sets the rate, and a reader may not know the plan that the key is on. */
    @Override
    public Counter forReading() {
        BucketCounter copy = new BucketCounter();
        copy.used = used;
        copy.progress = progress;
        copy.updated = updated;
        copy.rate = rate;
        return copy;
    }

    @Override
    public void recallFromFuture(Limit limit, long now, long tolerance) {
        if (updated > now + tolerance) {
            updated = now;
        }
    }

    private void drain(long period, long elapsed) {
        long drained = Exact.quotient(elapsed, rate, progress, period);
        if (drained >= used) {
            used = 0;
            progress = 0;
        } else {
            used -= drained;
            progress = Exact.remainder(elapsed, rate, progress, period, drained);
        }
    }

    @Override
    public long used(Limit limit, long now) {
        return used;
    }

    @Override
    public long untilAtMost(Limit limit, long now, long level) {
        return timeAt(limit, level) - now;
    }

    /** Returns when the level will have fallen to {@code level}, which is not above it. */
    private long timeAt(Limit limit, long level) {
        return updated + Exact.quotient(used - level, limit.period(), rate - 1 - progress, rate);
    }

    @Override
    public long take(Limit limit, long now, long delay, long permits) {
        used += Exact.countable(used, permits);
        return timeAt(limit, 0);
    }

    @Override
    public void refund(Limit limit, long now, long refundToken, long permits) {
        if (refundToken <= updated || used == 0 || othersBookedBehind(limit, refundToken)) {
            return;
        }
        // What has drained since the charge is not given back a second time.
        long period = limit.period();
        long left = Exact.quotient(refundToken - updated, rate, 0, period);
        long fraction = left >= permits ? 0 : Exact.remainder(refundToken - updated, rate, 0, period, left);
        used -= Math.min(left, permits) + (progress + fraction) / period;
        progress = (progress + fraction) % period;
        if (used <= 0) {
            used = 0;
            progress = 0;
        }
    }

    /** Later bookings keep their times, so a turn that is given back ahead of them would be handed out on top of theirs. */
    private boolean othersBookedBehind(Limit limit, long refundToken) {
        if (used <= limit.capacity() || timeAt(limit, 0) <= refundToken) {
            return false;
        }
        long turn = refundToken - Exact.quotient(limit.capacity(), limit.period(), rate - 1, rate);
        return limit.kind() == Limit.Kind.LEAKY_BUCKET || turn > updated;
    }

    @Override
    public long freshAt(Limit limit) {
        return used == 0 ? Long.MIN_VALUE : timeAt(limit, 0);
    }

    @Override
    public long[] save() {
        return new long[] {updated, used, progress, rate};
    }

    @Override
    public void restore(long[] saved) {
        requireSound(saved.length == 4 && saved[3] > 0);
        updated = saved[0];
        used = saved[1];
        progress = saved[2];
        rate = saved[3];
    }
}
