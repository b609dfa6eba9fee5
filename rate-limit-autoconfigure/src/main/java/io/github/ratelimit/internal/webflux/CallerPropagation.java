package io.github.ratelimit.internal.webflux;

import io.github.ratelimit.internal.method.MethodLimits;
import java.util.List;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Hooks;

/**
 * A blocking bean is usually called on another scheduler, where only Reactor's automatic context propagation brings the caller.
 * That slows every chain a little, so it is turned on only for an application that needs it.
 */
record CallerPropagation(MethodLimits methods, Environment environment) implements SmartInitializingSingleton {
    private static final System.Logger LOG = System.getLogger(CallerPropagation.class.getName());

    @Override
    public void afterSingletonsInstantiated() {
        List<String> plain = methods.plainMethodsThatCountCallers();
        if (plain.isEmpty()
                || !environment
                        .getProperty("spring.reactor.context-propagation", "auto")
                        .equalsIgnoreCase("auto")) {
            return;
        }
        if (ClassUtils.isPresent("io.micrometer.context.ContextRegistry", CallerPropagation.class.getClassLoader())) {
            Hooks.enableAutomaticContextPropagation();
        } else {
            LOG.log(
                    System.Logger.Level.WARNING,
                    plain
                            + " count by caller and return a plain value. They know their caller only when a handler calls them directly,"
                            + " and elsewhere all callers share one allowance. Add io.micrometer:context-propagation, or return a Mono.");
        }
    }
}
