package io.github.ratelimit.internal.method;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.security.Users;
import java.security.Principal;
import java.util.function.UnaryOperator;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * Who a thread was working for when it called a limited method.
 *
 * @param user the user of the thread's security context, unless a servlet request has read that already
 */
record Origin(Caller caller, @Nullable Principal user) {

    /** An entry point sets the current caller on purpose, so that comes before the thread's servlet request. */
    static Origin ofThisThread(@Nullable ActiveRequest request, UnaryOperator<Caller> ofRequest) {
        Caller current = CurrentCaller.get();
        return current == null && request != null
                ? new Origin(ofRequest.apply(request.caller()), null)
                : new Origin(requireNonNullElse(current, Caller.NOBODY), Users.ofThisThread());
    }

    Caller callerOf(MethodInvocation invocation) {
        return CallingUser.of(caller, user, invocation.getArguments());
    }
}
