package io.github.ratelimit.internal.method;

import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.adapter.AsyncWaiter;
import io.github.ratelimit.internal.adapter.BlockingWaiter;
import io.github.ratelimit.internal.adapter.ProtocolCall;
import io.github.ratelimit.internal.adapter.RefusedException;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.engine.Refusal;
import io.github.ratelimit.internal.engine.Waiter;
import io.github.ratelimit.internal.policy.Caller;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A call with a lease of its own: that of a bean, a tool or a model. This is the one place that chooses how it waits and how it is
 * refused, which differs on an event loop and below a listener.
 *
 * @param request the HTTP request that the call is made for, if its response will show what the application made of the credentials
 */
public record StandAloneCall(
        Engine engine,
        Demand demand,
        Caller caller,
        @Nullable ActiveRequest request) {

    /** Admits the call in this thread, or throws its refusal. */
    public Lease admitHere(boolean onWorkerThread) {
        Lease lease = new Lease(engine, blockingWaiter(onWorkerThread), null);
        try {
            Refusal refusal = BlockingWaiter.await(admit(lease));
            if (refusal != null) {
                throw refused(refusal);
            }
            return lease;
        } catch (RuntimeException | Error notAdmitted) {
            lease.cancel();
            throw notAdmitted;
        }
    }

    private Waiter blockingWaiter(boolean onWorkerThread) {
        if (EventLoops.isThisThread()) {
            return BlockingWaiter.thatNeverPauses(engine.clock());
        }
        Delivery delivery = Delivery.of(caller);
        return delivery != null ? delivery.blockingWaiter() : new BlockingWaiter(engine.clock(), onWorkerThread);
    }

    /** Opens the lease of a call whose result comes later. */
    PendingCall open(ProtocolCall protocol) {
        Delivery delivery = Delivery.of(caller);
        Waiter waiter = delivery != null ? delivery.waiterForLaterResult() : new AsyncWaiter(engine.clock());
        return new PendingCall(new Lease(engine, waiter, null), protocol);
    }

    /** Below a listener that does not handle this call's refusals, it waits for as long as it takes. */
    CompletableFuture<@Nullable Refusal> admit(Lease lease) {
        if (request != null) {
            lease.leaveGuessesTo(request.lease());
        }
        Delivery delivery = Delivery.of(caller);
        return delivery != null
                        && delivery.waitsFor(demand.source())
                        && lease.waiter().mayPause()
                ? demand.admitWhenFree(lease, caller)
                : demand.admit(lease, caller);
    }

    /** Returns the exception for a refusal. A listener can tell by it what was refused. */
    RefusedException refused(Refusal refusal) {
        RefusedException exception = new RefusedException(refusal);
        Delivery delivery = Delivery.of(caller);
        if (delivery != null) {
            delivery.note(exception, demand.source());
        }
        return exception;
    }
}
