package io.github.ratelimit.internal.engine;

import io.github.ratelimit.internal.policy.KeySpec;
import io.github.ratelimit.internal.policy.KeyValues;
import io.github.ratelimit.internal.policy.Policy;

/**
 * What one policy asks of a call. An annotation may bring a key and a cost of its own, and a path its variables.
 *
 * @param hasPlace whether the call holds its concurrency place already, and so asks only for permits
 */
public record PermitRequest(Limiter limiter, KeySpec key, KeyValues values, long cost, boolean hasPlace) {

    public PermitRequest(Limiter limiter, KeySpec key, KeyValues values, long cost) {
        this(limiter, key, values, cost, false);
    }

    public Policy policy() {
        return limiter.policy();
    }

    public PermitRequest withValues(KeyValues own) {
        return new PermitRequest(limiter, key, own, cost, hasPlace);
    }

    /** Returns what is left to ask for when a reservation has taken the call's place, and so many of its permits. */
    PermitRequest restAfter(long paid) {
        return new PermitRequest(limiter, key, values, cost - paid, true);
    }
}
