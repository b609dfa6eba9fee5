package io.github.ratelimit.internal.adapter;

import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.engine.PermitRequest;
import io.github.ratelimit.internal.engine.Refusal;
import io.github.ratelimit.internal.policy.Caller;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP request that is being served, as the annotation and the API see it. A servlet request is found by its thread. One of
 * WebFlux is in the Reactor context, under this type.
 */
public interface ActiveRequest {

    /** Finds the current thread's request. */
    @FunctionalInterface
    interface Finder {

        Finder NONE = () -> null;

        @Nullable
        ActiveRequest find();
    }

    Caller caller();

    /** Returns what the request holds. */
    Lease lease();

    /** Completes when the caller has these policies' keys at hand. On WebFlux a key resolver may take time. */
    default CompletableFuture<?> loadKeys(List<PermitRequest> requests) {
        return Lease.ADMITTED;
    }

    /** Admits the request's own lease at its handler. Completes with null if the handler may run. */
    CompletableFuture<@Nullable Refusal> admit(List<PermitRequest> requests);
}
