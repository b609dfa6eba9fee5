package io.github.ratelimit.internal.method;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.adapter.ProtocolCall;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.engine.Refusal;
import io.github.ratelimit.internal.policy.Caller;
import java.lang.reflect.Field;
import java.util.concurrent.CompletableFuture;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.ReflectiveMethodInvocation;
import org.springframework.util.ReflectionUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * Limits methods whose result is lazy. Each subscription is a call: it is admitted, then runs the method's body, and holds its places
 * until it ends. So a refused call runs nothing, and a retry pays again.
 */
final class ReactiveCalls {

    private static final @Nullable Field POSITION_IN_CHAIN =
            ReflectionUtils.findField(ReflectiveMethodInvocation.class, "currentInterceptorIndex", int.class);

    private final Engine engine;
    private final LimitedMethod method;
    private final ReactiveType type;
    private final MethodInvocation invocation;
    private final Origin origin;

    private ReactiveCalls(Engine engine, LimitedMethod method, MethodInvocation invocation, Origin origin) {
        this.engine = engine;
        this.method = method;
        this.type = requireNonNull(method.reactive);
        this.invocation = ((ProxyMethodInvocation) invocation).invocableClone();
        this.origin = origin;
    }

    /** Returns the result of a call, which does nothing until it is subscribed to. */
    static Object defer(Engine engine, LimitedMethod method, MethodInvocation invocation, Origin origin) {
        ReactiveCalls calls = new ReactiveCalls(engine, method, invocation, origin);
        rewind(invocation);
        return calls.type.adapt(Flux.deferContextual(calls::subscribe));
    }

    /**
     * Reactive method security proceeds with one and the same invocation for each subscription. Each time that moves on in the chain of
     * advice, so a retry would reach the method without its limit.
     */
    private static void rewind(MethodInvocation invocation) {
        if (POSITION_IN_CHAIN != null && invocation instanceof ReflectiveMethodInvocation) {
            ReflectionUtils.makeAccessible(POSITION_IN_CHAIN);
            int position = (int) requireNonNull(ReflectionUtils.getField(POSITION_IN_CHAIN, invocation));
            ReflectionUtils.setField(POSITION_IN_CHAIN, invocation, position - 1);
        }
    }

    private Publisher<Object> subscribe(ContextView context) {
        if (method.isHandler() && context.hasKey(ActiveRequest.class)) {
            ActiveRequest request = context.get(ActiveRequest.class);
            return Subscriptions.after(
                    request.admit(method.permits(invocation.getArguments())),
                    () -> type.invoke(invocation, request.caller()));
        }
        return Subscriptions.withCaller(origin, context, invocation.getArguments(), this::standAlone);
    }

    private Flux<Object> standAlone(Caller caller) {
        ProtocolCall protocol = method.protocolOf(caller);
        Flux<Object> results = Flux.using(
                () -> new PendingCall(engine, protocol),
                call -> {
                    CompletableFuture<@Nullable Refusal> admission =
                            method.admit(call.lease, caller, invocation.getArguments());
                    boolean late = !admission.isDone();
                    return Subscriptions.after(
                            admission,
                            refusal -> Delivery.refused(refusal, method, caller),
                            () -> call.start()
                                    ? watch(type.invoke(invocation, caller), call, protocol, late)
                                    : Flux.empty());
                },
                PendingCall::end);
        // Limited methods further down may be subscribed to later, on any thread.
        return caller == Caller.NOBODY
                ? results
                : results.contextWrite(context -> context.put(CurrentCaller.CONTEXT_KEY, caller));
    }

    /** Tells a protocol when the body has started, and whether it answers. */
    private static Publisher<Object> watch(
            Publisher<Object> body, PendingCall call, ProtocolCall protocol, boolean late) {
        if (protocol == ProtocolCall.NONE) {
            return body;
        }
        Flux<Object> watched =
                Flux.from(body).doOnNext(value -> call.onAnswer()).doOnComplete(call::onAnswer);
        // A merge subscribes to its sources in their order.
        return late ? watched.mergeWith(Mono.fromRunnable(protocol::onLateStart)) : watched;
    }
}
