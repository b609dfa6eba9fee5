package io.github.ratelimit.internal.method;

import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.adapter.ProtocolCall;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.engine.Limiter;
import io.github.ratelimit.internal.engine.PermitRequest;
import io.github.ratelimit.internal.engine.Refusal;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.policy.Policy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.KotlinDetector;

/** One method's limits, and how its calls are made. */
final class LimitedMethod {

    private static final System.Logger LOG = System.getLogger(LimitedMethod.class.getName());

    final AnnotatedMethod annotated;
    final List<MethodLimit> limits;

    /** Null unless the method's work is done when its result is subscribed to. */
    final @Nullable ReactiveType reactive;

    /** Null unless the method is a listener. */
    final @Nullable Listener listener;

    private final Engine engine;

    LimitedMethod(
            AnnotatedMethod annotated,
            List<MethodLimit> limits,
            Engine engine,
            ConfigurableApplicationContext context) {
        this.annotated = annotated;
        this.limits = limits;
        this.reactive = EventLoops.HAS_REACTOR ? ReactiveType.of(annotated.method()) : null;
        this.engine = engine;
        this.listener = annotated.entryPoint() == EntryPoint.LISTENER ? new Listener(this, engine, context) : null;
    }

    boolean isHandler() {
        return annotated.handler();
    }

    /** Without that library, Spring's proxy returns as soon as the function suspends. */
    void warnIfPlacesAreFreedEarly() {
        if (reactive == null
                && !isHandler()
                && KotlinDetector.isSuspendingFunction(annotated.method())
                && policies()
                        .flatMap(policy -> policy.effectiveLimits(null, null).limits().stream())
                        .anyMatch(Limit::countsPlaces)) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    annotated.where() + " frees its concurrency place when it first suspends."
                            + " Add org.jetbrains.kotlinx:kotlinx-coroutines-reactor to hold it until the function ends.");
        }
    }

    Stream<Policy> policies() {
        return limits.stream().map(limit -> engine.limiter(limit.policy).policy());
    }

    /** A message has headers too, but the key means those of a request. */
    void warnIfKeyedByMessageHeader() {
        if (listener != null
                && policies()
                        .anyMatch(policy ->
                                policy.paths().isEmpty() && policy.key().has(KeyPart.Source.HEADER))) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    annotated.where()
                            + " is a listener, and 'header:' reads no message's headers, so all messages share one allowance."
                            + " Take the header as a @Header argument, and count by that, as in key = \"#tenant\".");
        }
    }

    boolean countsCallers() {
        return policies()
                .anyMatch(policy -> policy.enabled()
                        && !policy.key().isGlobal()
                        && !policy.key().is(KeyPart.Source.EXPRESSION));
    }

    /** Returns whether a {@link CompletableFuture} can stand for the method's result. */
    boolean returnsFuture() {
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

    /** Returns a call of this method that has a lease of its own. An entry point answers by itself, whatever its request does. */
    StandAloneCall callBy(Caller caller, @Nullable Object[] arguments, @Nullable ActiveRequest request) {
        return new StandAloneCall(
                engine, demandOf(arguments), caller, annotated.entryPoint() == EntryPoint.BEAN ? request : null);
    }

    private Demand demandOf(@Nullable Object[] arguments) {
        return new Demand() {
            @Override
            public Object source() {
                return annotated;
            }

            @Override
            public CompletableFuture<@Nullable Refusal> admit(Lease lease, Caller caller) {
                return protocolOf(caller).admit(lease, annotated.method(), caller, permits(arguments));
            }

            @Override
            public CompletableFuture<@Nullable Refusal> admitWhenFree(Lease lease, Caller caller) {
                return lease.admitWhenFree(caller, () -> permits(arguments));
            }
        };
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

    /** Returns how many calls a second the slowest rate or quota lets one key make in the long run. */
    double callsPerSecond() {
        double slowest = Double.POSITIVE_INFINITY;
        for (MethodLimit each : limits) {
            Policy policy = engine.limiter(each.policy).policy();
            long cost = each.knownCost(policy).orElse(1);
            for (Limit limit : policy.effectiveLimits(null, null).limits()) {
                if (policy.enabled() && !policy.shadow() && !limit.countsPlaces() && cost > 0) {
                    slowest = Math.min(slowest, (double) limit.count() * Micros.SECOND / limit.period() / cost);
                }
            }
        }
        return slowest;
    }
}
