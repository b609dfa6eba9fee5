package io.github.ratelimit.reactive;

import io.github.ratelimit.Decision;
import io.github.ratelimit.Usage;
import java.util.List;
import reactor.core.publisher.Mono;

/**
 * The limits of the current request, without blocking. Declare it as an argument of a WebFlux controller's method.
 *
 * <p>Every method fails with {@link IllegalArgumentException} for a policy that does not exist.
 */
public interface RateLimitContext {

    /**
     * Settles what this request really cost under a policy, as {@link Decision#settle} does. It may be called from any
     * thread, even after the response is complete. It does nothing if the policy did not charge the request.
     */
    void settle(String policy, long realCost);

    /** Emits what this request's caller has used of each of the policy's limits, under the caller's plan. */
    Mono<List<Usage>> usage(String policy);

    /** Forgets the rates, and lifts the ban, of this request's caller under a policy, once it is subscribed to. */
    Mono<Void> reset(String policy);
}
