package io.github.ratelimit.internal.engine;

import io.github.ratelimit.internal.policy.Caller;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * What a request has paid, as a credit for the calls within it that have leases of their own. Under each policy, the first call with the
 * request's key and plan uses the request's permits and its place. Otherwise a request with one call would pay twice.
 */
public final class Credit {

    private final Lease request;

    /** The policies whose credit a call has used. */
    private final Set<String> used = ConcurrentHashMap.newKeySet();

    public Credit(Lease request) {
        this.request = request;
    }

    /** Admits a call's lease for what the request has not paid. */
    public CompletableFuture<@Nullable Refusal> admit(Lease call, Caller caller, List<PermitRequest> permits) {
        if (permits.stream().allMatch(permit -> unused(permit) == null)) {
            return call.admit(Stage.METHOD, caller, permits);
        }
        Waiter waiter = call.waiter();
        return waiter.then(
                call.engine.clients.resolve(caller, waiter),
                client -> call.admit(Stage.METHOD, caller, unpaid(permits, caller, client)));
    }

    private @Nullable Reservation unused(PermitRequest permit) {
        return used.contains(permit.policy().name()) ? null : request.heldUnder(permit.policy());
    }

    private List<PermitRequest> unpaid(List<PermitRequest> permits, Caller caller, ResolvedClient client) {
        List<PermitRequest> unpaid = new ArrayList<>(permits.size());
        for (PermitRequest permit : permits) {
            Reservation paid = unused(permit);
            if (paid == null
                    || !permit.limiter().countsWith(paid, permit, caller, client)
                    || !used.add(permit.policy().name())) {
                unpaid.add(permit);
            } else if (permit.cost() > paid.cost()) {
                unpaid.add(permit.restAfter(paid.cost()));
            }
        }
        return unpaid;
    }
}
