package io.github.ratelimit.internal.method;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.adapter.ProtocolCall;
import io.github.ratelimit.internal.policy.Caller;
import java.util.function.UnaryOperator;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * Limits methods whose result is lazy. Each subscription is a call: it is admitted, then runs the method's body, and holds its places
 * until it ends. So a refused call runs nothing, and a retry pays again.
 */
final class ReactiveCalls {

    private final LimitedMethod method;
    private final ReactiveType type;
    private final MethodInvocation invocation;
    private final ActiveRequest.Finder requests;
    private final UnaryOperator<Caller> snapshots;
    private final Origin maker;

    private ReactiveCalls(
            LimitedMethod method,
            MethodInvocation invocation,
            ActiveRequest.Finder requests,
            UnaryOperator<Caller> snapshots) {
        this.method = method;
        this.type = requireNonNull(method.reactive);
        this.invocation = ((ProxyMethodInvocation) invocation).invocableClone();
        this.requests = requests;
        this.snapshots = snapshots;
        this.maker = originHere();
    }

    /** Returns the result of a call, which does nothing until it is subscribed to. {@code snapshots} copies a request's caller. */
    static Object defer(
            LimitedMethod method,
            MethodInvocation invocation,
            ActiveRequest.Finder requests,
            UnaryOperator<Caller> snapshots) {
        ReactiveCalls calls = new ReactiveCalls(method, invocation, requests, snapshots);
        return calls.type.adapt(Flux.deferContextual(calls::subscribe));
    }

    private Origin originHere() {
        return Origin.ofThisThread(requests.find(), snapshots);
    }

    private Publisher<Object> subscribe(ContextView context) {
        if (method.isHandler() && context.hasKey(ActiveRequest.class)) {
            ActiveRequest request = context.get(ActiveRequest.class);
            return Subscriptions.after(
                    request.admit(method.permits(invocation.getArguments())),
                    () -> type.invoke(invocation, request.caller()));
        }
        ActiveRequest request =
                context.hasKey(ActiveRequest.class) ? context.get(ActiveRequest.class) : requests.find();
        return Subscriptions.withCaller(
                maker, this::originHere, context, invocation.getArguments(), caller -> standAlone(caller, request));
    }

    private Flux<Object> standAlone(Caller caller, @Nullable ActiveRequest request) {
        ProtocolCall protocol = method.protocolOf(caller);
        Flux<Object> results = Subscriptions.admitted(
                method.callBy(caller, invocation.getArguments(), request),
                protocol,
                call -> watch(type.invoke(invocation, caller), call, protocol),
                PendingCall::end);
        // Limited methods further down may be subscribed to later, on any thread.
        return caller == Caller.NOBODY
                ? results
                : results.contextWrite(context -> context.put(CurrentCaller.CONTEXT_KEY, caller));
    }

    /** Tells a protocol when the body has started, and whether it answers. */
    private static Publisher<Object> watch(Publisher<Object> body, PendingCall call, ProtocolCall protocol) {
        Flux<Object> watched =
                Flux.from(body).doOnNext(value -> call.onAnswer()).doOnComplete(call::onAnswer);
        // A merge subscribes to its sources in their order.
        return call.late && protocol != ProtocolCall.NONE
                ? watched.mergeWith(Mono.fromRunnable(protocol::onLateStart))
                : watched;
    }
}
