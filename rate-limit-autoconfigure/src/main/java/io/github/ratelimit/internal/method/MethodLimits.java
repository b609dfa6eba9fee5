package io.github.ratelimit.internal.method;

import static io.github.ratelimit.internal.policy.InvalidSettingException.require;
import static java.util.Objects.requireNonNull;

import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.adapter.CallerSnapshot;
import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.adapter.PolicyCache;
import io.github.ratelimit.internal.adapter.ProtocolCall;
import io.github.ratelimit.internal.adapter.RefusedException;
import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.engine.Limiter;
import io.github.ratelimit.internal.engine.PermitRequest;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.InvalidSettingException;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.Policy;
import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.MethodClassKey;

/** Admits calls to annotated methods. A request handler joins its request's lease; any other call stands alone. */
public final class MethodLimits implements MethodInterceptor {

    /** The ways in which a call meets its limits. */
    private enum Kind {
        /** A container hands a message to a listener, which waits. */
        DELIVERY,
        /** A handler that returns a plain value, which WebFlux has admitted beforehand. */
        ADMITTED_BY_WEBFLUX,
        /** A handler on its request's thread. It joins that request's lease. */
        SERVLET_HANDLER,
        /** The result is lazy, and each subscription to it is admitted. */
        SUBSCRIPTIONS,
        /** The result is a future, and the thread must not block. */
        FUTURE_ON_EVENT_LOOP,
        /** Any other call. It is admitted in its thread, with a lease of its own. */
        BLOCKING
    }

    /** A call that was admitted ahead of its body, and holds a lease of its own. {@code listener} is set for a delivery. */
    record Admitted(Lease lease, @Nullable Listener listener) {

        @Nullable
        Object proceed(MethodInvocation invocation) throws Throwable {
            return listener != null
                    ? listener.run(invocation, lease)
                    : closeAfter(invocation::proceed, lease, ProtocolCall.NONE);
        }
    }

    private final AnnotatedMethods methods;
    private final Declarations declarations;
    private final RateLimitSettings settings;
    private final Engine engine;
    private final Consumer<String> installer;
    private final ActiveRequest.Finder requests;
    private final ConfigurableApplicationContext context;
    private final boolean servesWebFlux;
    private final EventLoops eventLoops;
    private final ConcurrentMap<MethodClassKey, Optional<LimitedMethod>> byCall = new ConcurrentHashMap<>();
    private final PolicyCache<List<KeyPart>> keyParts;

    /** Creates the interceptor. {@code installer} puts a policy in force whose annotation is found late. */
    MethodLimits(
            AnnotatedMethods methods,
            Declarations declarations,
            RateLimitSettings settings,
            Engine engine,
            Consumer<String> installer,
            ActiveRequest.Finder requests,
            boolean servesWebFlux,
            ConfigurableApplicationContext context) {
        this.methods = methods;
        this.declarations = declarations;
        this.settings = settings;
        this.engine = engine;
        this.installer = installer;
        this.requests = requests;
        this.servesWebFlux = servesWebFlux;
        this.context = context;
        this.eventLoops = new EventLoops(engine);
        this.keyParts = new PolicyCache<>(engine, this::keyPartsOf);
    }

    /** Checks every annotation found so far, or throws {@link ConfigurationMistake}. */
    void checkAll() {
        installNew();
        declarations.declared().stream().map(this::prepare).forEach(method -> {
            method.warnIfPlacesAreFreedEarly();
            method.warnIfKeyedByMessageHeader();
        });
    }

    /** Checks that the annotations which name a policy would work with this version of it. */
    public void check(Policy policy) {
        for (AnnotatedMethod method : declarations.declared()) {
            for (Declarations.Use use : declarations.usesOf(method)) {
                if (use.policy().equals(policy.name())) {
                    MethodLimit unused = new MethodLimit(method, use, policy, settings, context.getBeanFactory());
                }
            }
        }
    }

    /**
     * Installs the policies of newly found annotations. A bean's class may be unknown until the bean is created,
     * because its factory method can return an interface.
     */
    private synchronized void installNew() {
        declarations.declareNew().forEach(installer);
    }

    private LimitedMethod prepare(AnnotatedMethod method) {
        try {
            List<Declarations.Use> uses = method.annotations().isEmpty() ? List.of() : declarations.usesOf(method);
            require(
                    uses.stream().map(Declarations.Use::policy).distinct().count() == uses.size(),
                    "",
                    "It names one policy twice, and a call is counted once for each policy.",
                    "Keep one of the two annotations.");
            return new LimitedMethod(
                    method,
                    uses.stream()
                            .map(use -> new MethodLimit(
                                    method,
                                    use,
                                    engine.limiter(use.policy()).policy(),
                                    settings,
                                    context.getBeanFactory()))
                            .toList(),
                    engine,
                    context);
        } catch (InvalidSettingException e) {
            throw method.mistake(e);
        }
    }

    private Optional<LimitedMethod> limitsOf(Method called, Class<?> beanClass) {
        MethodClassKey call = new MethodClassKey(called, beanClass);
        Optional<LimitedMethod> limits = byCall.get(call);
        if (limits == null) {
            AnnotatedMethod method = methods.find(called, beanClass);
            installNew();
            if (method == null && ListenersOfLimitedBeans.isListener(called, beanClass)) {
                Method listener = AopUtils.getMostSpecificMethod(called, beanClass);
                method = new AnnotatedMethod(beanClass, listener, List.of(), EntryPoint.LISTENER);
            }
            limits = Optional.ofNullable(method).map(this::prepare);
            byCall.put(call, limits);
        }
        return limits;
    }

    @Nullable
    LimitedMethod limitsOf(MethodInvocation invocation) {
        return limitsOf(
                        invocation.getMethod(),
                        requireNonNull(invocation.getThis()).getClass())
                .orElse(null);
    }

    /** Returns the policies that a method's annotations name, each with a call's cost unless its arguments decide that. */
    public Map<String, OptionalLong> costsOf(Method method, Class<?> beanClass) {
        Map<String, OptionalLong> costs = new LinkedHashMap<>();
        for (MethodLimit limit :
                limitsOf(method, beanClass).map(found -> found.limits).orElse(List.of())) {
            costs.put(limit.policy, limit.knownCost(engine.limiter(limit.policy).policy()));
        }
        return costs;
    }

    /**
     * Returns what a request handler asks for, given its arguments, if it is limited and returns a plain value. The advice could only
     * block for such a method, so WebFlux admits it beforehand.
     */
    public @Nullable Function<@Nullable Object[], List<PermitRequest>> permitsOfPlainHandler(
            Method method, Class<?> beanClass) {
        LimitedMethod limited = limitsOf(method, beanClass).orElse(null);
        return limited != null && isPlainHandler(limited) ? limited::permits : null;
    }

    private static boolean isPlainHandler(LimitedMethod method) {
        return method.isHandler() && method.reactive == null;
    }

    /** Returns the pace of the slowest of a bean's listeners, or of only one. It is infinite if they have no rate and no quota. */
    public double callsPerSecondOfListeners(Class<?> beanClass, @Nullable Method only) {
        return methods.of(beanClass).values().stream()
                .filter(method -> method.entryPoint() == EntryPoint.LISTENER)
                .filter(method -> only == null || method.equals(methods.find(only, beanClass)))
                .flatMap(method -> limitsOf(method.method(), beanClass).stream())
                .mapToDouble(LimitedMethod::callsPerSecond)
                .min()
                .orElse(Double.POSITIVE_INFINITY);
    }

    /** Returns whether anything may be limited below a request's handler: an annotated method, or a policy that is left to code. */
    public boolean limitsBelowHandlers() {
        return declarations.declared().stream().anyMatch(method -> !method.handler())
                || engine.limiters().values().stream()
                        .map(Limiter::policy)
                        .anyMatch(policy -> policy.paths().isEmpty() && !declarations.isUsed(policy.name()));
    }

    /** Returns the beans' methods that count by caller and can find that only in their thread, as they return a plain value. */
    public List<String> plainMethodsThatCountCallers() {
        return declarations.declared().stream()
                .filter(method -> method.entryPoint() == EntryPoint.BEAN)
                .map(this::prepare)
                .filter(method -> method.reactive == null && method.countsCallers())
                .map(method -> method.annotated.where())
                .sorted()
                .toList();
    }

    /**
     * Returns a copy of a request's caller that serves every limited method which is no request handler, and every policy without
     * paths, as a {@code ChatClient} may use that.
     */
    public CallerSnapshot snapshotOf(Caller caller) {
        return new CallerSnapshot(caller, keyParts.get(), engine);
    }

    private List<KeyPart> keyPartsOf(Map<String, Limiter> limiters) {
        return Stream.concat(
                        declarations.declared().stream()
                                .filter(method -> !method.handler())
                                .flatMap(method -> declarations.usesOf(method).stream())
                                .map(use -> limiters.get(use.policy()))
                                .filter(Objects::nonNull),
                        limiters.values().stream()
                                .filter(limiter -> limiter.policy().paths().isEmpty()))
                .flatMap(limiter -> limiter.policy().key().parts().stream())
                .distinct()
                .toList();
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        LimitedMethod method = limitsOf(invocation);
        if (method == null) {
            return invocation.proceed();
        }
        if (method.reactive != null) {
            ResubscriptionAdvisor.onLimit(invocation);
        }
        ActiveRequest request = requests.find();
        return switch (kindOf(method, request)) {
            case DELIVERY -> requireNonNull(method.listener).deliver(invocation);
            case ADMITTED_BY_WEBFLUX -> invocation.proceed();
            case SERVLET_HANDLER -> {
                join(requireNonNull(request), method, invocation);
                yield invocation.proceed();
            }
            case SUBSCRIPTIONS -> ReactiveCalls.defer(method, invocation, requests, this::snapshotOf);
            case FUTURE_ON_EVENT_LOOP -> {
                Caller caller = Origin.ofThisThread(request, this::snapshotOf).callerOf(invocation);
                yield FutureCalls.call(method, invocation, method.callBy(caller, invocation.getArguments(), request));
            }
            case BLOCKING -> {
                Lease lease = admitHere(method, invocation, request);
                ProtocolCall protocol = method.protocolOf(CurrentCaller.get());
                yield invocation.getMethod().getReturnType() == Callable.class
                        ? LeasedCallable.resultOf(invocation, lease, protocol)
                        : closeAfter(invocation::proceed, lease, protocol);
            }
        };
    }

    /** Admits a call whose body will run in another thread, or throws its refusal. It is empty if the call has no lease of its own. */
    Optional<Admitted> admitAhead(MethodInvocation invocation) throws Throwable {
        LimitedMethod method = limitsOf(invocation);
        if (method == null) {
            return Optional.empty();
        }
        ActiveRequest request = requests.find();
        return switch (kindOf(method, request)) {
            case DELIVERY ->
                Optional.of(new Admitted(requireNonNull(method.listener).admit(invocation), method.listener));
            case ADMITTED_BY_WEBFLUX -> Optional.empty();
            case SERVLET_HANDLER -> {
                join(requireNonNull(request), method, invocation);
                yield Optional.empty();
            }
            case SUBSCRIPTIONS, FUTURE_ON_EVENT_LOOP, BLOCKING ->
                Optional.of(new Admitted(admitHere(method, invocation, request), null));
        };
    }

    private Kind kindOf(LimitedMethod method, @Nullable ActiveRequest request) {
        if (method.listener != null && isDelivery(request)) {
            return Kind.DELIVERY;
        }
        if (servesWebFlux && isPlainHandler(method)) {
            return Kind.ADMITTED_BY_WEBFLUX;
        }
        if (request != null && method.isHandler()) {
            return Kind.SERVLET_HANDLER;
        }
        if (method.reactive != null) {
            return Kind.SUBSCRIPTIONS;
        }
        return !method.isHandler() && method.returnsFuture() && EventLoops.isThisThread()
                ? Kind.FUTURE_ON_EVENT_LOOP
                : Kind.BLOCKING;
    }

    /** Returns false if the application's own code calls a listener for someone, who can then be refused. */
    private static boolean isDelivery(@Nullable ActiveRequest request) {
        return request == null && CurrentCaller.get() == null && !EventLoops.isThisThread();
    }

    /** A handler's arguments come from the caller, so they are never trusted to name the user. */
    private static void join(ActiveRequest request, LimitedMethod method, MethodInvocation invocation) {
        RefusedException refusal = RefusedException.await(request.admit(method.permits(invocation.getArguments())));
        if (refusal != null) {
            throw refusal;
        }
    }

    private Lease admitHere(LimitedMethod method, MethodInvocation invocation, @Nullable ActiveRequest request) {
        Origin origin = Origin.ofThisThread(request, UnaryOperator.identity());
        Caller caller = origin.callerOf(invocation);
        if (EventLoops.isThisThread()) {
            eventLoops.check(method, caller);
        }
        return method.callBy(caller, invocation.getArguments(), request).admitHere(origin.caller() != Caller.NOBODY);
    }

    /** The rest of a call. */
    @FunctionalInterface
    interface Body {
        @Nullable
        Object run() throws Throwable;
    }

    /** Makes the call, and closes its lease when it has returned, or when the future that it returns completes. */
    static @Nullable Object closeAfter(Body body, Lease lease, ProtocolCall protocol) throws Throwable {
        Object result = null;
        boolean returned = false;
        try {
            result = body.run();
            returned = true;
            return result;
        } finally {
            if (result instanceof CompletionStage<?> pending) {
                pending.whenComplete((value, failure) -> protocol.end(lease, failure == null));
            } else {
                protocol.end(lease, returned);
            }
        }
    }
}
