package io.github.ratelimit.internal.method;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.MethodMatcher;
import org.springframework.aop.Pointcut;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.ComposablePointcut;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.Pointcuts;
import org.springframework.aop.support.StaticMethodMatcher;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.scheduling.annotation.AsyncAnnotationAdvisor;

/**
 * Limits an {@code @Async} method in its caller's thread, where the caller is known and can be told of a refusal.
 * Spring puts the advice that submits the task ahead of all others, so this class adds the limit ahead of that. It has
 * no order, and therefore runs after Spring's own post-processors.
 */
final class AsyncMethods implements BeanPostProcessor {

    private static final String QUEUED_CALL = AsyncMethods.class.getName();

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof Advised proxy) {
            AsyncAnnotationAdvisor async = find(proxy, AsyncAnnotationAdvisor.class);
            MethodAdvisor limits = find(proxy, MethodAdvisor.class);
            if (async != null && limits != null) {
                Pointcut isAsync = async.getPointcut();
                Pointcut asyncAndLimited = new ComposablePointcut((Pointcut) limits).intersection(isAsync);
                int original = proxy.indexOf(limits);
                proxy.replaceAdvisor(
                        limits,
                        new DefaultPointcutAdvisor(
                                new ComposablePointcut((Pointcut) limits).intersection(not(isAsync)),
                                limits.getAdvice()));
                proxy.addAdvisor(original, advisor(asyncAndLimited, AsyncMethods::run));
                int handOver = proxy.indexOf(async);
                proxy.addAdvisor(handOver + 1, advisor(asyncAndLimited, AsyncMethods::refundUnlessRun));
                proxy.addAdvisor(handOver, advisor(asyncAndLimited, call -> submit(call, limits.limits())));
            }
        }
        return bean;
    }

    private static <T> @Nullable T find(Advised proxy, Class<T> type) {
        return Arrays.stream(proxy.getAdvisors())
                .filter(type::isInstance)
                .map(type::cast)
                .findFirst()
                .orElse(null);
    }

    private static Advisor advisor(Pointcut pointcut, MethodInterceptor advice) {
        return new DefaultPointcutAdvisor(pointcut, advice);
    }

    private static MethodMatcher not(Pointcut pointcut) {
        return new StaticMethodMatcher() {
            @Override
            public boolean matches(Method method, Class<?> type) {
                return !Pointcuts.matches(pointcut, method, type);
            }
        };
    }

    /** Runs in the caller's thread. */
    private static @Nullable Object submit(MethodInvocation call, MethodLimits limits) throws Throwable {
        MethodLimits.Admitted admitted = limits.admitAhead(call).orElse(null);
        if (admitted == null) {
            return call.proceed();
        }
        QueuedCall queued = new QueuedCall(admitted);
        ((ProxyMethodInvocation) call).setUserAttribute(QUEUED_CALL, queued);
        if (admitted.lease().holdsPlaces()) {
            // An executor may silently drop a task. Its concurrency places are then freed when it is garbage collected.
            DroppedTasks.CLEANER.register(call, queued::giveUp);
        }
        try {
            Object result = call.proceed();
            if (result instanceof CompletionStage<?> future) {
                future.whenComplete((value, failure) -> queued.giveUp());
            }
            return result;
        } catch (RuntimeException | Error notSubmitted) {
            queued.giveUp();
            throw notSubmitted;
        }
    }

    /** Runs first in the executor's thread. Method security comes next, and a call that it forbids spends nothing. */
    private static @Nullable Object refundUnlessRun(MethodInvocation call) throws Throwable {
        try {
            return call.proceed();
        } finally {
            QueuedCall queued = queued(call);
            if (queued != null) {
                queued.giveUp();
            }
        }
    }

    /** Runs in the executor's thread, at the position that the limit's advice has on any other method. */
    private static @Nullable Object run(MethodInvocation call) throws Throwable {
        QueuedCall queued = queued(call);
        MethodLimits.Admitted admitted = queued == null ? null : queued.admitted.getAndSet(null);
        return admitted == null ? call.proceed() : admitted.proceed(call);
    }

    private static @Nullable QueuedCall queued(MethodInvocation call) {
        return (QueuedCall) ((ProxyMethodInvocation) call).getUserAttribute(QUEUED_CALL);
    }

    /** An admitted call that waits for an executor. Whoever takes its lease must close it. */
    private static final class QueuedCall {

        final AtomicReference<MethodLimits.@Nullable Admitted> admitted;

        QueuedCall(MethodLimits.Admitted admitted) {
            this.admitted = new AtomicReference<>(admitted);
        }

        /** Gives back all that the call took, unless it has begun to run. */
        void giveUp() {
            MethodLimits.Admitted unused = admitted.getAndSet(null);
            if (unused != null) {
                unused.lease().cancel();
            }
        }
    }
}
