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
import org.springframework.ai.model.tool.internal.ToolCallReactiveContextHolder;
import org.springframework.util.ClassUtils;

/**
 * Who a thread was working for when it called a limited method.
 *
 * @param user the user of the thread's security context, unless a servlet request has read that already
 */
public record Origin(Caller caller, @Nullable Principal user) {

    private static final boolean HAS_SPRING_AI = ClassUtils.isPresent(
            "org.springframework.ai.model.tool.internal.ToolCallReactiveContextHolder", Origin.class.getClassLoader());

    /** An entry point sets the current caller on purpose, so that comes before the thread's servlet request. */
    public static Origin ofThisThread(@Nullable ActiveRequest request, UnaryOperator<Caller> ofRequest) {
        Caller current = CurrentCaller.get();
        if (current == null && request == null && HAS_SPRING_AI) {
            current = StreamedTools.caller();
        }
        return current == null && request != null
                ? new Origin(ofRequest.apply(request.caller()), null)
                : new Origin(requireNonNullElse(current, Caller.NOBODY), Users.ofThisThread());
    }

    Caller callerOf(MethodInvocation invocation) {
        return callerOf(invocation.getArguments());
    }

    public Caller callerOf(@Nullable Object[] arguments) {
        return CallingUser.of(caller, user, arguments);
    }

    /** A {@code ChatClient}'s stream runs a tool on another thread, where Spring AI offers the stream's Reactor context. */
    private static final class StreamedTools {

        static @Nullable Caller caller() {
            return ToolCallReactiveContextHolder.getContext().getOrDefault(CurrentCaller.CONTEXT_KEY, null);
        }
    }
}
