package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.store.Claim;
import io.github.ratelimit.internal.store.Mutation;
import io.github.ratelimit.internal.store.Store;
import java.util.function.ToLongFunction;

/** A claim as it is counted in the {@link LocalFallback}'s store, under this node's portion of the limits. */
record LocalCharge(Store store, Portion portion, Claim claim) {
    void refund(Mutation.Refund refund) {
        store.apply(new Mutation.Refund(claim, scaled(refund.permits()))).join();
    }

    /** Returns the charge of the permits that were added. */
    LocalCharge overrun(Mutation.Overrun overrun) {
        Mutation.Overrun copy = new Mutation.Overrun(claim, scaled(overrun.permits()));
        store.apply(copy).join();
        return new LocalCharge(store, portion, copy.receipt());
    }

    private ToLongFunction<Limit> scaled(ToLongFunction<Limit> permits) {
        return limit ->
                limit.countsPlaces() ? permits.applyAsLong(limit) : portion.chargeFor(permits.applyAsLong(limit));
    }
}
