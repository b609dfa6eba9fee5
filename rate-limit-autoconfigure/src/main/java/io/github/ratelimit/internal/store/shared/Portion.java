package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.OnStoreFailure;
import io.github.ratelimit.internal.store.Allowance;
import io.github.ratelimit.internal.store.Claim;

/**
 * This node's part of a client's limits in an outage, where so many nodes serve the client.
 *
 * <p>The node charges each permit once for each node, as if all of them granted the same. So it grants its part of what was left,
 * and its part of what comes free, under any algorithm. A little more capacity rounds that part up.
 */
record Portion(int nodes) {
    static final Portion WHOLE = new Portion(1);

    /** Returns the same claim as this node puts it to its own store. */
    Claim of(Claim claim) {
        Allowance original = claim.allowance();
        // An allowance keeps the store that has used it in memory, so the copy gets one of its own.
        Allowance own = new Allowance(
                original.name(),
                original.limits().stream().map(this::of).toList(),
                OnStoreFailure.LOCAL,
                original.role());
        Claim copy = new Claim(own, claim.key(), chargeFor(claim.cost()));
        copy.setMaxWait(claim.maxWaitMicros());
        return copy;
    }

    private Limit of(Limit limit) {
        if (nodes == 1 || limit.hidden() || limit.capacity() == 0 || limit.kind() == Limit.Kind.LEAKY_BUCKET) {
            return limit;
        }
        long roundedUp = limit.capacity() + nodes - 1;
        return limit.withCapacity(limit.countsPlaces() ? roundedUp / nodes : roundedUp);
    }

    long chargeFor(long permits) {
        return Math.min(permits, Limit.BOUNDLESS / nodes) * nodes;
    }

    /** Returns false if the claim costs more than this node's part of a whole limit. */
    boolean canEverGrant(Claim claim) {
        return claim.allowance().limits().stream()
                .allMatch(limit -> of(limit).highestUseFor(chargeFor(claim.cost())) >= 0);
    }

    /** Returns what to tell of a count in this node's own store, to which a claim has just added so many real permits. */
    long shownUse(Limit limit, long ownUse, long added) {
        if (nodes == 1 || limit.hidden()) {
            return ownUse;
        }
        if (limit.countsPlaces()) {
            return Math.min(limit.capacity(), ownUse * nodes);
        }
        if (ownUse >= limit.nearFrom() && ownUse - chargeFor(added) < limit.nearFrom()) {
            // The count moves in steps, and the one that crosses warn-at must be seen to.
            return Math.min(ownUse, limit.nearFrom() + added - 1);
        }
        return ownUse > limit.capacity() && ownUse <= of(limit).capacity() ? limit.capacity() : ownUse;
    }
}
