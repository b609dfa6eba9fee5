package io.github.ratelimit.internal.method;

import io.github.ratelimit.RateLimiter;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.autoproxy.AbstractBeanFactoryAwareAdvisingPostProcessor;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Advises the listeners that have no limit of their own, but use a bean that has one. Its refusal would otherwise cost them a message.
 * Other listeners get no proxy.
 */
@SuppressWarnings("serial") // Spring's base class is serializable, and a post-processor is never serialized.
final class ListenersOfLimitedBeans extends AbstractBeanFactoryAwareAdvisingPostProcessor {

    private final ConfigurableListableBeanFactory beans;
    private final SingletonSupplier<MethodAdvisor> limits;

    ListenersOfLimitedBeans(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
        this.limits = SingletonSupplier.of(() -> beans.getBean(MethodAdvisor.class));
        this.advisor = new DefaultPointcutAdvisor(
                new StaticMethodMatcherPointcut() {
                    @Override
                    public boolean matches(Method method, Class<?> type) {
                        return isListener(method, type) && !limits.obtain().matches(method, type);
                    }
                },
                (MethodInterceptor) call -> limits.obtain().limits().invoke(call));
        setProxyTargetClass(true);
        // Outside a transaction, which the refusal rolls back.
        setBeforeExistingAdvisors(true);
        // Ahead of the post-processors that hand listeners to their containers.
        setOrder(LOWEST_PRECEDENCE - 10);
    }

    static boolean isListener(Method method, Class<?> type) {
        return new EntryPoints(type).of(AopUtils.getMostSpecificMethod(method, type)) == EntryPoint.LISTENER;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return isEligible(AopUtils.getTargetClass(bean))
                        && usesLimits(name, new HashSet<>())
                        && !hasEarlyUsers(bean, name)
                ? super.postProcessAfterInitialization(bean, name)
                : bean;
    }

    /** Ahead-of-time processing asks this too, to make the proxy's class. */
    @Override
    protected boolean isEligible(Class<?> beanClass) {
        Class<?> type = ClassUtils.getUserClass(beanClass);
        return Broker.anyIsPresent()
                && !AnnotatedMethods.isInfrastructure(type)
                && super.isEligible(type)
                && survivesProxy(type);
    }

    private boolean usesLimits(String name, Set<String> seen) {
        for (String dependency : beans.getDependenciesForBean(name)) {
            Class<?> type =
                    seen.add(dependency) && beans.containsBean(dependency) ? beans.getType(dependency, false) : null;
            if (type != null && (canRefuse(type) || usesLimits(dependency, seen))) {
                return true;
            }
        }
        return false;
    }

    private boolean canRefuse(Class<?> type) {
        return RateLimiter.class.isAssignableFrom(type)
                || !limits.obtain().methods().of(type).isEmpty();
    }

    /** In a circular reference other beans hold this one already, and Spring would not start if it were replaced by a proxy now. */
    private boolean hasEarlyUsers(Object bean, String name) {
        return !AopUtils.isAopProxy(bean) && beans.getDependentBeans(name).length > 0;
    }

    /** A method that a proxy cannot override would run on the proxy itself, where every field is null. */
    private static boolean survivesProxy(Class<?> type) {
        return !Modifier.isFinal(type.getModifiers())
                && Arrays.stream(ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS))
                        .filter(method -> !Modifier.isStatic(method.getModifiers()))
                        .noneMatch(method -> Modifier.isPrivate(method.getModifiers())
                                ? method.getAnnotations().length > 0
                                : Modifier.isFinal(method.getModifiers()));
    }
}
