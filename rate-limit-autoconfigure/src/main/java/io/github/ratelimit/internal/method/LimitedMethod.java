package io.github.ratelimit.internal.method;

import io.github.ratelimit.internal.adapter.ProtocolCall;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.engine.Limiter;
import io.github.ratelimit.internal.engine.PermitRequest;
import io.github.ratelimit.internal.engine.Refusal;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.Policy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One method's limits, and how its calls are made. */
final class LimitedMethod {

    final AnnotatedMethod annotated;
    final List<MethodLimit> limits;

    /** Null unless the method's work is done when its result is subscribed to. */
    final @Nullable ReactiveType reactive;

    private final Engine engine;

    LimitedMethod(AnnotatedMethod annotated, List<MethodLimit> limits, Engine engine) {
        this.annotated = annotated;
        this.limits = limits;
        this.reactive = EventLoops.HAS_REACTOR ? ReactiveType.of(annotated.method()) : null;
        this.engine = engine;
    }

    boolean isHandler() {
        return annotated.handler();
    }

    /** Returns whether a {@link CompletableFuture} can stand for the method's result. */
    boolean returnsStage() {
        Class<?> type = annotated.method().getReturnType();
        return type == CompletionStage.class || type == CompletableFuture.class;
    }

    /** Returns what begins and ends this method's leases for a caller. */
    ProtocolCall protocolOf(@Nullable Caller caller) {
        if (caller instanceof CallingUser withUser) {
            return protocolOf(withUser.caller());
        }
        EntryPoint entryPoint = annotated.entryPoint();
        return (entryPoint == EntryPoint.GRAPHQL || entryPoint == EntryPoint.GRPC) && caller instanceof ProtocolCall own
                ? own
                : ProtocolCall.NONE;
    }

    CompletableFuture<@Nullable Refusal> admit(Lease lease, Caller caller, List<PermitRequest> permits) {
        return protocolOf(caller).admit(lease, annotated.method(), caller, permits);
    }

    /** Returns what a call asks for, under the policies as they are now. */
    List<PermitRequest> permits(@Nullable Object[] arguments) {
        List<PermitRequest> permits = new ArrayList<>(limits.size());
        for (MethodLimit limit : limits) {
            Limiter limiter = engine.limiter(limit.policy);
            if (limiter.policy().enabled()) {
                permits.add(limit.request(limiter, arguments));
            }
        }
        return permits;
    }

    Stream<Policy> policies() {
        return limits.stream().map(limit -> engine.limiter(limit.policy).policy());
    }
}
