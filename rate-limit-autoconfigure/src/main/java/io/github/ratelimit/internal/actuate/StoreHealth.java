package io.github.ratelimit.internal.actuate;

import io.github.ratelimit.internal.store.shared.SharedStore;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.util.ClassUtils;

/**
 * Makes the health indicator that tells whether limits are shared. It is always {@code UP}: a restart of the application
 * does not mend the store. Spring Boot 3.5 and 4 keep the health types in different packages, so they are found by name.
 */
public final class StoreHealth implements FactoryBean<Object> {

    private static final List<String> INDICATOR_TYPES = List.of(
            "org.springframework.boot.health.contributor.HealthIndicator",
            "org.springframework.boot.actuate.health.HealthIndicator");

    private final Class<?> indicatorType;
    private final String storeType;
    private final Supplier<SharedStore> store;

    StoreHealth(Class<?> indicatorType, String storeType, Supplier<SharedStore> store) {
        this.indicatorType = indicatorType;
        this.storeType = storeType;
        this.store = store;
    }

    /** Returns Spring Boot's {@code HealthIndicator}, if the application has it. */
    public static Optional<Class<?>> indicatorType(@Nullable ClassLoader loader) {
        return INDICATOR_TYPES.stream()
                .filter(name -> ClassUtils.isPresent(name, loader))
                .findFirst()
                .map(name -> ClassUtils.resolveClassName(name, loader));
    }

    @Override
    public Class<?> getObjectType() {
        return indicatorType;
    }

    @Override
    public Object getObject() {
        return Proxy.newProxyInstance(
                indicatorType.getClassLoader(), new Class<?>[] {indicatorType}, (proxy, method, arguments) -> {
                    if (method.isDefault()) {
                        return InvocationHandler.invokeDefault(proxy, method, arguments);
                    }
                    return switch (method.getName()) {
                        case "equals" -> proxy == arguments[0];
                        case "hashCode", "toString" -> method.invoke(this);
                        default -> health(method.getReturnType());
                    };
                });
    }

    private Object health(Class<?> healthType) throws ReflectiveOperationException {
        Method up = healthType.getMethod("up");
        Object builder = up.invoke(null);
        up.getReturnType().getMethod("withDetails", Map.class).invoke(builder, details());
        return up.getReturnType().getMethod("build").invoke(builder);
    }

    private Map<String, String> details() {
        String failure = store.get().failure();
        return failure == null ? Map.of(storeType, "up") : new TreeMap<>(Map.of(storeType, "down", "reason", failure));
    }
}
