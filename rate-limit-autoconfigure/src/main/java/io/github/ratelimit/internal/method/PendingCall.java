package io.github.ratelimit.internal.method;

import io.github.ratelimit.internal.adapter.AsyncWaiter;
import io.github.ratelimit.internal.adapter.ProtocolCall;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.engine.Lease;
import java.util.concurrent.atomic.AtomicBoolean;

/** A call that is admitted without holding a thread. Any thread may end it, also while it waits. */
public final class PendingCall {

    public final Lease lease;
    private final AsyncWaiter waiter;

    /** Set by whichever comes first, the call's start or its end. */
    private final AtomicBoolean decided = new AtomicBoolean();

    private final ProtocolCall protocol;
    private volatile boolean answered;

    public PendingCall(Engine engine) {
        this(engine, ProtocolCall.NONE);
    }

    PendingCall(Engine engine, ProtocolCall protocol) {
        this.protocol = protocol;
        this.waiter = new AsyncWaiter(engine.clock());
        this.lease = new Lease(engine, waiter, null);
    }

    /** Returns false if the call has ended already, and so must not be made. */
    public boolean start() {
        return !decided.getAndSet(true);
    }

    /** Ends a call that has not started: it stops waiting, and gives its permits back. */
    public void endUnlessStarted() {
        if (!decided.getAndSet(true)) {
            lease.cancel();
            waiter.giveUp();
        }
    }

    /** Notes that the method has given a result, or the first of several. */
    void onAnswer() {
        answered = true;
    }

    /** Frees the call's places. */
    void end() {
        endUnlessStarted();
        protocol.end(lease, answered);
    }
}
