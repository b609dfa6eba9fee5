package io.github.ratelimit;

import java.util.List;

/**
 * The limits of the current request. Declare it as an argument of a controller method.
 *
 * <p>Every method throws {@link IllegalArgumentException} for a policy that does not exist.
 */
public interface RateLimitContext {

    /**
     * Settles what this request really cost under a policy, as {@link Decision#settle} does. It may be called from any
     * thread, even after the response is complete. It does nothing if the policy did not charge the request.
     */
    void settle(String policy, long realCost);

    /** Returns what this request's caller has used of each of the policy's limits, under the caller's plan. */
    List<Usage> usage(String policy);

    /** Forgets the rates, and lifts the ban, of this request's caller under a policy. */
    void reset(String policy);
}
