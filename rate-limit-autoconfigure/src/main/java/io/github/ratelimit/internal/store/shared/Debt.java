package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.counter.Exact;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.store.Claim;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * What one client used of one limit in one stretch of an outage. Times are in microseconds, by the store's clock.
 *
 * @param limits those of the client's allowance, so that the answer to the payment tells all of its counts
 * @param index of the limit that was used
 * @param permits below zero for a refund of a charge that has been paid already
 * @param expiresAt when the permits stop counting
 * @param nodes how many nodes shared the limit
 * @param level the count that this node's last charge left, from which a restarted node goes on
 */
record Debt(List<Limit> limits, int index, long permits, long chargedAt, long expiresAt, int nodes, long level) {
    /** A sliding log's permits are summed over such a part of its period. That is as far as a log looks for a charge to refund. */
    private static final int STRETCHES_OF_A_LOG = 100;

    /** Returns the debt for a change to one limit of a claim that was decided in an outage. */
    static Debt of(Claim claim, int index, long permits) {
        OfflineStatus status = (OfflineStatus) claim.status(index);
        Limit limit = claim.allowance().limits().get(index);
        long time = claim.decidedAtMicros();
        long chargedAt = limit.kind() == Limit.Kind.SLIDING_LOG ? status.refundToken() : time;
        // A bucket's refund token is the time at which it will be empty.
        long expiresAt = limit.isBucket() ? status.refundToken() : limit.expiryOf(chargedAt);
        return new Debt(
                claim.allowance().limits(),
                index,
                permits,
                chargedAt,
                expiresAt,
                status.portion().nodes(),
                status.used());
    }

    /** Returns the debts for an operation that was never sent. Blocks and resets make none. */
    static List<Debt> of(Operation unsent, long now) {
        List<Long> changes = unsent instanceof Operation.Adjust adjust
                ? adjust.changes()
                : unsent instanceof Operation.CatchUp catchUp ? catchUp.changes() : List.of();
        List<Debt> debts = new ArrayList<>();
        for (int i = 0; i < changes.size(); i++) {
            Limit limit = unsent.limits().get(i);
            long permits = changes.get(i);
            long time = unsent instanceof Operation.CatchUp catchUp
                    ? catchUp.chargedAtMicros()
                    : permits > 0 ? now : ((Operation.Adjust) unsent).charge().time();
            if (permits != 0 && !limit.countsPlaces()) {
                long expiresAt = limit.expiryOf(limit.isBucket() ? now : time);
                debts.add(new Debt(unsent.limits(), i, permits, time, expiresAt, 1, Math.max(0, permits)));
            }
        }
        return debts;
    }

    Limit limit() {
        return limits.get(index);
    }

    /** Returns whether one payment can settle both debts. */
    boolean goesWith(Debt other) {
        return hasCounterOf(other) && stretch() == other.stretch();
    }

    boolean hasCounterOf(Debt other) {
        return limit().counter().equals(other.limit().counter());
    }

    private long stretch() {
        if (limit().kind() == Limit.Kind.SLIDING_LOG) {
            return chargedAt / Math.max(1, limit().period() / STRETCHES_OF_A_LOG);
        }
        return limit().isBucket() ? 0 : expiresAt;
    }

    /** Returns the sum with a later debt. No permit of a log may come free early, and no refund may pass an earlier reset. */
    Debt plus(Debt later) {
        boolean log = limit().kind() == Limit.Kind.SLIDING_LOG;
        return new Debt(
                later.limits,
                later.index,
                Math.min(permits + later.permits, Limit.BOUNDLESS),
                log ? Math.max(chargedAt, later.chargedAt) : Math.min(chargedAt, later.chargedAt),
                Math.max(expiresAt, later.expiresAt),
                later.nodes,
                later.permits > 0 ? Math.max(level, later.level) : Math.max(0, level + later.permits * later.nodes));
    }

    /** Returns the count that the last charge left, as if all of it had been used with that charge. */
    Answer.Count asCount() {
        boolean log = limit().kind() == Limit.Kind.SLIDING_LOG;
        return new Answer.Count(limit(), level, 0, 0, log ? limit().period() : 0, 0, log ? chargedAt : level, false);
    }

    Operation.CatchUp payment(StateKey state, long now) {
        List<Long> changes = new ArrayList<>(Collections.nCopies(limits.size(), 0L));
        changes.set(index, limit().isBucket() ? Math.min(permits, partOfLevel(now)) : permits);
        return new Operation.CatchUp(state, limits, changes, chargedAt);
    }

    /** Returns this node's part of what the bucket still holds, rounded up. The rest of the debt has drained. */
    private long partOfLevel(long now) {
        long level = Exact.quotient(expiresAt - now, limit().count(), limit().period() / 2, limit().period());
        return (level + nodes - 1) / nodes;
    }
}
