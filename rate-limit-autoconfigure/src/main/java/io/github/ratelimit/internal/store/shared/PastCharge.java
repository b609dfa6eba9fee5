package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.counter.Exact;
import io.github.ratelimit.internal.policy.Limit;
import java.util.List;

/**
 * A charge that raises a count to a level at an earlier time. One or two of them rebuild a count that the server has told, so that no
 * permit comes free sooner than it does there.
 */
record PastCharge(long level, long time) {
    /** Returns the charges, the earliest first, for a count that was told at that time. */
    static List<PastCharge> rebuilding(Answer.Count count, long used, long time) {
        Limit limit = count.limit();
        if (limit.kind() == Limit.Kind.SLIDING_LOG) {
            // Only the times of the next permit to come free and of the last are known.
            long next = time + count.resetAfter() - limit.period();
            return List.of(new PastCharge(1, Math.min(next, count.newest())), new PastCharge(used, count.newest()));
        }
        if (limit.kind() == Limit.Kind.SLIDING_WINDOW && used > count.newest()) {
            long end = limit.windowEnd(time);
            long previous = Exact.quotient(used - count.newest(), limit.period(), 0, end - time);
            return List.of(new PastCharge(previous, end - limit.period() - 1), new PastCharge(used, time));
        }
        return List.of(new PastCharge(used, limit.isBucket() ? whenFilled(count, time) : time));
    }

    /** Returns when one charge of all that the bucket holds would have left the same wait for the next permit. */
    private static long whenFilled(Answer.Count count, long time) {
        Limit limit = count.limit();
        if (count.resetAfter() == 0) {
            return time;
        }
        long toDrain = Math.max(0, count.used() - limit.capacity() - limit.queue()) + 1;
        return time
                + count.resetAfter()
                - (long) Math.min(
                        Math.ceil((double) toDrain * limit.period() / limit.count()),
                        (double) count.resetAfter() + limit.period());
    }
}
