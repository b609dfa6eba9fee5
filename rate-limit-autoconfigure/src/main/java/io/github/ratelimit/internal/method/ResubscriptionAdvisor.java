package io.github.ratelimit.internal.method;

import java.lang.reflect.Method;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Gives each subscription to a limited method its own way through the advice. Reactive method security proceeds with one and the same
 * invocation for every subscription. Each time that moves on in the chain, so a second subscription would pass the limit by.
 */
@SuppressWarnings("serial") // Spring's base class is serializable, and this advisor is never serialized.
final class ResubscriptionAdvisor extends StaticMethodMatcherPointcutAdvisor {

    /** Ahead of method security, whose first advice has the order 100. */
    private static final int ORDER = 99;

    private static final String REACHED_LIMIT = ResubscriptionAdvisor.class.getName();

    private final MethodAdvisor limits;

    ResubscriptionAdvisor(MethodAdvisor limits) {
        this.limits = limits;
        setClassFilter(limits.getClassFilter());
        setAdvice((MethodInterceptor) this::invoke);
        setOrder(ORDER);
    }

    @Override
    public boolean matches(Method method, Class<?> targetClass) {
        AnnotatedMethod annotated = EventLoops.HAS_REACTOR ? limits.methods().find(method, targetClass) : null;
        ReactiveType type = annotated == null ? null : ReactiveType.of(annotated.method());
        return type != null && !type.suspends();
    }

    /** Notes that the advice ahead of the limit has proceeded. */
    static void onLimit(MethodInvocation invocation) {
        if (((ProxyMethodInvocation) invocation).getUserAttribute(REACHED_LIMIT) instanceof AtomicBoolean reached) {
            reached.set(true);
        }
    }

    private @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        ProxyMethodInvocation call = (ProxyMethodInvocation) invocation;
        AtomicBoolean reached = new AtomicBoolean();
        call.setUserAttribute(REACHED_LIMIT, reached);
        ProxyMethodInvocation unused = (ProxyMethodInvocation) call.invocableClone();
        Object result = call.proceed();
        LimitedMethod method = reached.get() ? null : limits.limits().limitsOf(call);
        return result == null || method == null || method.reactive == null
                ? result
                : Lazy.anewAfterFirst(result, unused, method.reactive);
    }

    /** A separate class, so that Reactor is loaded only if it is present. */
    private static final class Lazy {

        static Object anewAfterFirst(Object result, ProxyMethodInvocation unused, ReactiveType type) {
            AtomicReference<@Nullable Object> first = new AtomicReference<>(result);
            return type.adapt(Flux.defer(() -> {
                Object own = first.getAndSet(null);
                try {
                    return type.adapter()
                            .toPublisher(
                                    own != null ? own : unused.invocableClone().proceed());
                } catch (Throwable failure) {
                    return Mono.error(failure);
                }
            }));
        }
    }
}
