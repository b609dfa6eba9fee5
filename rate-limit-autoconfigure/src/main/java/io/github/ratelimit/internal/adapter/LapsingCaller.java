package io.github.ratelimit.internal.adapter;

import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.policy.Caller;
import org.jspecify.annotations.Nullable;

/**
 * A request's caller, as it is added to whatever the request's thread subscribes to. Such a subscription may go on to work for others,
 * so a Reactor context names this caller only until the request ends.
 */
public final class LapsingCaller extends ForwardingCaller {

    private final Caller lasting;
    private final Lease request;

    public LapsingCaller(Caller caller, Lease request) {
        super(caller);
        this.lasting = caller;
        this.request = request;
    }

    /** Returns a context's caller, or null if it has lapsed. */
    public static @Nullable Caller unlessLapsed(@Nullable Caller caller) {
        return caller instanceof LapsingCaller lapsing && lapsing.request.isClosed() ? null : caller;
    }

    /** Returns the caller for a call that has begun, which stays that caller's until it ends. */
    public static Caller lasting(Caller caller) {
        return caller instanceof LapsingCaller lapsing ? lapsing.lasting : caller;
    }
}
