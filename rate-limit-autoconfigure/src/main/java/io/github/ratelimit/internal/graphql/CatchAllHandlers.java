package io.github.ratelimit.internal.graphql;

import io.github.ratelimit.internal.adapter.Causes;
import io.github.ratelimit.internal.adapter.ExceptionHandlers;
import java.lang.reflect.Method;
import java.util.Arrays;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.stereotype.Controller;

/**
 * Keeps a refusal from the catch-all handlers of a limited controller itself, which Spring asks before any advice. On the controller's
 * proxy they answer it with null, and Spring then goes on to the next resolver.
 */
final class CatchAllHandlers implements BeanPostProcessor {

    static final ExceptionHandlers HANDLERS =
            new ExceptionHandlers("org.springframework.graphql.data.method.annotation.GraphQlExceptionHandler");

    private static final Advisor PASS_OVER =
            new StaticMethodMatcherPointcutAdvisor((MethodInterceptor) CatchAllHandlers::passOver) {
                @Override
                public boolean matches(Method method, Class<?> type) {
                    // A handler that returns nothing has no way to decline.
                    return method.getReturnType() != void.class && HANDLERS.isCatchAll(method);
                }
            };

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof Advised proxy
                && !proxy.isFrozen()
                && AnnotatedElementUtils.hasAnnotation(AopUtils.getTargetClass(bean), Controller.class)
                && AopUtils.canApply(PASS_OVER, AopUtils.getTargetClass(bean))) {
            proxy.addAdvisor(0, PASS_OVER);
        }
        return bean;
    }

    private static @Nullable Object passOver(MethodInvocation handler) throws Throwable {
        boolean refusal = Arrays.stream(handler.getArguments())
                .anyMatch(argument -> argument instanceof Throwable failure && Causes.refusalIn(failure) != null);
        return refusal ? null : handler.proceed();
    }
}
