package io.github.ratelimit.internal.store.memory;

import io.github.ratelimit.internal.counter.Counter;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.store.CounterStatus;
import io.github.ratelimit.internal.store.Verdict;

/** The status of a key for which its table has no room. Its counter is made for this one decision, and books nothing ahead. */
final class OverflowStatus extends CounterStatus {

    /** How long the count behind this status stays as it is, and so the soonest that a refusal could change. */
    private final long stableForMicros;

    private final boolean turnedAway;

    /** The name under which the {@link OverflowCounts} hold this charge. */
    private long overflowName;

    private OverflowStatus(Limit limit, Counter counter, long stableForMicros, boolean turnedAway) {
        super(limit, counter);
        this.stableForMicros = stableForMicros;
        this.turnedAway = turnedAway;
    }

    /** Returns the status of a key whose counter was filled from the {@link OverflowCounts}. */
    static OverflowStatus estimated(Limit limit, Counter counter, long stableForMicros) {
        return new OverflowStatus(limit, counter, stableForMicros, false);
    }

    /** Returns the status of a key that cannot be counted at all for so long, and is refused meanwhile. */
    static OverflowStatus turnedAway(Limit limit, Counter unused, long now, long waitMicros) {
        unused.take(limit, now, 0, limit.capacity());
        return new OverflowStatus(limit, unused, waitMicros, true);
    }

    @Override
    public boolean isApproximate() {
        return true;
    }

    @Override
    protected boolean isShort(long highest) {
        return turnedAway || super.isShort(highest);
    }

    @Override
    protected Verdict verdictWhenShort(long now, long cost, long highest, long maxWaitMicros) {
        Verdict exact = super.verdictWhenShort(now, cost, highest, 0);
        if (highest < 0) {
            return exact;
        }
        long delay = turnedAway ? 0 : exact.delayMicros();
        return new Verdict(delay, Math.max(delay, stableForMicros), false);
    }

    @Override
    public void finish(long now) {
        super.finish(now);
        resetAfterMicros = used == 0 ? 0 : Math.max(resetAfterMicros, stableForMicros);
    }

    /** Notes where in the overflow counts the charge went, for its refund. */
    void chargedTo(long name, long windowStart) {
        overflowName = name;
        refundToken = windowStart;
    }

    long overflowName() {
        return overflowName;
    }
}
