package io.github.ratelimit.internal.method;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.adapter.LapsingCaller;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.security.Users;
import java.security.Principal;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.model.tool.internal.ToolCallReactiveContextHolder;
import org.springframework.util.ClassUtils;

/**
 * Who a limited call is made for. Its caller is the first of these that there is:
 *
 * <ol>
 *   <li>For a subscription, the caller that an entry point or an outer limited call has put in the Reactor context.
 *   <li>The thread's {@link CurrentCaller}, which an entry point has set on purpose.
 *   <li>The thread's servlet request.
 *   <li>The caller of the {@code ChatClient} stream whose tool the thread runs.
 *   <li>For a subscription, the {@link LapsingCaller} of its context, while that request lasts.
 *   <li>For a subscription, 2 to 4 as they were in the thread that called the method.
 *   <li>{@link Caller#NOBODY}.
 * </ol>
 *
 * <p>If that caller knows no user, the user is that of reactive Spring Security's context, of the thread's security context, or of a
 * {@link Principal} argument, in this order.
 *
 * @param user the user of the thread's security context, unless a servlet request has read that already
 */
public record Origin(Caller caller, @Nullable Principal user) {

    private static final boolean HAS_SPRING_AI = ClassUtils.isPresent(
            "org.springframework.ai.model.tool.internal.ToolCallReactiveContextHolder", Origin.class.getClassLoader());

    public static Origin ofThisThread(@Nullable ActiveRequest request, UnaryOperator<Caller> ofRequest) {
        Caller current = CurrentCaller.get();
        if (current == null && request == null && HAS_SPRING_AI) {
            current = StreamedTools.caller();
        }
        return current == null && request != null
                ? new Origin(ofRequest.apply(request.caller()), null)
                : new Origin(requireNonNullElse(current, Caller.NOBODY), Users.ofThisThread());
    }

    static Origin ofSubscription(@Nullable Caller ofContext, Supplier<Origin> subscriber, Origin maker) {
        if (ofContext != null && !(ofContext instanceof LapsingCaller)) {
            return new Origin(
                    ofContext, ofContext == maker.caller && maker.user != null ? maker.user : Users.ofThisThread());
        }
        Origin here = subscriber.get();
        if (here.caller != Caller.NOBODY) {
            return here;
        }
        Caller ofRequest = LapsingCaller.unlessLapsed(ofContext);
        if (ofRequest != null) {
            return new Origin(ofRequest, here.user);
        }
        return here.user != null && maker.caller == Caller.NOBODY ? here : maker;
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
            return LapsingCaller.unlessLapsed(
                    ToolCallReactiveContextHolder.getContext().getOrDefault(CurrentCaller.CONTEXT_KEY, null));
        }
    }
}
