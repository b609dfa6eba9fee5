package io.github.ratelimit.internal.store;

import io.github.ratelimit.internal.policy.Limit;

/** Where a key stands on one limit: a part of a store's answer to a {@link Claim}. Each store fills in a subclass of its own. */
public abstract class LimitStatus {

    private final Limit limit;
    protected Verdict verdict = Verdict.FREE;
    protected long used;
    protected long resetAfterMicros;
    protected long refundToken;

    protected LimitStatus(Limit limit) {
        this.limit = limit;
    }

    public final Limit limit() {
        return limit;
    }

    public final Verdict verdict() {
        return verdict;
    }

    /** Returns the permits held, with those that this claim took. */
    public final long used() {
        return used;
    }

    /** Returns how long until more permits are available than now; zero if none are held. */
    public final long resetAfterMicros() {
        return resetAfterMicros;
    }

    /** Returns what the counter needs to find this charge again, in order to refund it. */
    public final long refundToken() {
        return refundToken;
    }

    /** Returns whether a refusal is owed to an outage of the store, and may end with it. */
    public boolean isProvisional() {
        return false;
    }

    /** Returns whether the count may hold other keys' permits, because the store had no room for this key. */
    public boolean isApproximate() {
        return false;
    }
}
