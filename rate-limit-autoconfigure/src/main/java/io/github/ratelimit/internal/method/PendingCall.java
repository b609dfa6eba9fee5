package io.github.ratelimit.internal.method;

import io.github.ratelimit.internal.adapter.ProtocolCall;
import io.github.ratelimit.internal.engine.Lease;
import java.util.concurrent.atomic.AtomicBoolean;

/** A call whose result comes later. Any thread may end it, also while it waits. */
public final class PendingCall {

    public final Lease lease;

    /** Set by whichever comes first, the call's start or its end. */
    private final AtomicBoolean decided = new AtomicBoolean();

    private final ProtocolCall protocol;
    private volatile boolean answered;

    /** Whether the admission was still under way when it was handed on. */
    volatile boolean late;

    PendingCall(Lease lease, ProtocolCall protocol) {
        this.lease = lease;
        this.protocol = protocol;
    }

    /** Returns false if the call has ended already, and so must not be made. */
    boolean start() {
        return !decided.getAndSet(true);
    }

    /** Returns whether a call that has not been started was ended. */
    boolean isAbandoned() {
        return decided.get();
    }

    /** Ends a call that has not started: it stops waiting, and gives its permits back. */
    public void endUnlessStarted() {
        if (!decided.getAndSet(true)) {
            lease.cancel();
            lease.waiter().giveUp();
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
