package io.github.ratelimit.internal.method;

import static io.github.ratelimit.internal.policy.InvalidSettingException.require;
import static java.util.Objects.requireNonNull;

import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.adapter.BlockingWaiter;
import io.github.ratelimit.internal.adapter.RefusedException;
import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.engine.Limiter;
import io.github.ratelimit.internal.engine.PermitRequest;
import io.github.ratelimit.internal.engine.Stage;
import io.github.ratelimit.internal.policy.InvalidSettingException;
import io.github.ratelimit.internal.policy.Outcome;
import io.github.ratelimit.internal.policy.Policy;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.MethodClassKey;

/** Admits calls to annotated methods. A request handler joins its request's lease; any other call stands alone. */
public final class MethodLimits implements MethodInterceptor {

    private record Limits(boolean handler, List<MethodLimit> each) {}

    private static final Limits NONE = new Limits(false, List.of());

    private final AnnotatedMethods methods;
    private final Declarations declarations;
    private final RateLimitSettings settings;
    private final Engine engine;
    private final Consumer<String> installer;
    private final ActiveRequest.Finder requests;
    private final BeanFactory beans;
    private final ConcurrentMap<MethodClassKey, Limits> byCall = new ConcurrentHashMap<>();

    /** Creates the interceptor. {@code installer} puts a policy in force whose annotation is found late. */
    MethodLimits(
            AnnotatedMethods methods,
            Declarations declarations,
            RateLimitSettings settings,
            Engine engine,
            Consumer<String> installer,
            ActiveRequest.Finder requests,
            BeanFactory beans) {
        this.methods = methods;
        this.declarations = declarations;
        this.settings = settings;
        this.engine = engine;
        this.installer = installer;
        this.requests = requests;
        this.beans = beans;
    }

    /** Checks every annotation found so far, or throws {@link ConfigurationMistake}. */
    void checkAll() {
        installNew();
        declarations.declared().forEach(this::prepare);
    }

    /** Checks that the annotations which name a policy would work with this version of it. */
    public void check(Policy policy) {
        for (AnnotatedMethod method : declarations.declared()) {
            for (Declarations.Use use : declarations.usesOf(method)) {
                if (use.policy().equals(policy.name())) {
                    MethodLimit unused = new MethodLimit(method, use, policy, settings, beans);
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

    private Limits prepare(AnnotatedMethod method) {
        try {
            List<Declarations.Use> uses = declarations.usesOf(method);
            require(
                    uses.stream().map(Declarations.Use::policy).distinct().count() == uses.size(),
                    "",
                    "It names one policy twice, and a call is counted once for each policy.",
                    "Keep one of the two annotations.");
            return new Limits(
                    method.handler(),
                    uses.stream()
                            .map(use -> new MethodLimit(
                                    method, use, engine.limiter(use.policy()).policy(), settings, beans))
                            .toList());
        } catch (InvalidSettingException e) {
            throw method.mistake(e);
        }
    }

    private Limits limitsOf(Method called, Class<?> beanClass) {
        MethodClassKey call = new MethodClassKey(called, beanClass);
        Limits limits = byCall.get(call);
        if (limits == null) {
            AnnotatedMethod method = methods.find(called, beanClass);
            installNew();
            limits = method == null ? NONE : prepare(method);
            byCall.put(call, limits);
        }
        return limits;
    }

    /** Returns the policies that a method's annotations name, each with a call's cost unless its arguments decide that. */
    public Map<String, OptionalLong> costsOf(Method method, Class<?> beanClass) {
        Map<String, OptionalLong> costs = new LinkedHashMap<>();
        for (MethodLimit limit : limitsOf(method, beanClass).each()) {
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
        Limits limits = limitsOf(method, beanClass);
        return limits.handler() ? arguments -> permitsFor(limits, arguments) : null;
    }

    /** Admits a call, or throws its refusal. Returns its lease, or null if it has joined that of its request. */
    @Nullable
    Lease admit(MethodInvocation invocation) {
        Limits limits = limitsOf(
                invocation.getMethod(), requireNonNull(invocation.getThis()).getClass());
        ActiveRequest request = requests.find();
        List<PermitRequest> permits = permitsFor(limits, invocation.getArguments());
        if (request != null && limits.handler()) {
            // A handler's arguments come from the caller, so they are never trusted to name the user.
            RefusedException refusal = RefusedException.await(request.admit(permits));
            if (refusal != null) {
                throw refusal;
            }
            return null;
        }
        Lease lease = new Lease(engine, new BlockingWaiter(engine.clock(), request != null), null);
        try {
            RefusedException refusal = RefusedException.await(
                    lease.admit(Stage.METHOD, CallingUser.of(request, invocation.getArguments()), permits));
            if (refusal != null) {
                throw refusal;
            }
            return lease;
        } catch (RuntimeException | Error notAdmitted) {
            lease.cancel();
            throw notAdmitted;
        }
    }

    private List<PermitRequest> permitsFor(Limits limits, @Nullable Object[] arguments) {
        List<PermitRequest> permits = new ArrayList<>(limits.each().size());
        for (MethodLimit limit : limits.each()) {
            Limiter limiter = engine.limiter(limit.policy);
            if (limiter.policy().enabled()) {
                permits.add(limit.request(limiter, arguments));
            }
        }
        return permits;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        return proceed(invocation, admit(invocation));
    }

    /** Makes the call, and closes its lease when it has returned, or when the future that it returns completes. */
    static @Nullable Object proceed(MethodInvocation invocation, @Nullable Lease lease) throws Throwable {
        if (lease == null) {
            return invocation.proceed();
        }
        Object result = null;
        try {
            result = invocation.proceed();
            return result;
        } finally {
            if (result instanceof CompletionStage<?> pending) {
                pending.whenComplete((value, failure) -> lease.close(Outcome.DONE));
            } else {
                lease.close(Outcome.DONE);
            }
        }
    }
}
