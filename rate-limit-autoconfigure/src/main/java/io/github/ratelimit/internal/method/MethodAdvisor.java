package io.github.ratelimit.internal.method;

import java.lang.reflect.Method;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.core.Ordered;
import org.springframework.util.function.SingletonSupplier;

/**
 * Applies {@link MethodLimits} to annotated beans, with plain Spring AOP. Spring creates advisors very early, when
 * other beans cannot be post-processed yet, so this one looks up the limits only on the first call.
 */
final class MethodAdvisor extends StaticMethodMatcherPointcut implements PointcutAdvisor, Ordered {

    /**
     * The advice runs after method security, so that a forbidden call takes no permit, and before transactions, so that
     * a waiting call holds no connection.
     */
    private static final int ORDER = 1_000;

    private final AnnotatedMethods methods = new AnnotatedMethods();
    private final SingletonSupplier<MethodLimits> limits;
    private final MethodInterceptor interceptor;

    MethodAdvisor(Supplier<MethodLimits> limits) {
        this.limits = SingletonSupplier.of(limits);
        this.interceptor = invocation -> limits().invoke(invocation);
        setClassFilter(type -> !methods.of(type).isEmpty());
    }

    MethodLimits limits() {
        return limits.obtain();
    }

    AnnotatedMethods methods() {
        return methods;
    }

    @Override
    public boolean matches(Method method, Class<?> targetClass) {
        return methods.find(method, targetClass) != null;
    }

    @Override
    public Pointcut getPointcut() {
        return this;
    }

    @Override
    public org.aopalliance.aop.Advice getAdvice() {
        return interceptor;
    }

    @Override
    public int getOrder() {
        return ORDER;
    }
}
