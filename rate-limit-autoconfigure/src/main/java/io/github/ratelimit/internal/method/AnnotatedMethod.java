package io.github.ratelimit.internal.method;

import io.github.ratelimit.RateLimited;
import io.github.ratelimit.internal.config.ConfigurationMistake;
import io.github.ratelimit.internal.policy.InvalidSettingException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * A bean's method, with the annotations that apply to it.
 *
 * @param owner the class that names it in messages and headers
 */
record AnnotatedMethod(Class<?> owner, Method method, List<RateLimited> annotations, EntryPoint entryPoint) {

    boolean handler() {
        return entryPoint == EntryPoint.HTTP;
    }

    /** Returns the method as declared in source code, because a JDK proxy's methods have no parameter names. */
    Method declaration() {
        Class<?> type = method.getDeclaringClass();
        return Proxy.isProxyClass(type) || ClassUtils.isLambdaClass(type)
                ? ClassUtils.getInterfaceMethodIfPossible(method, type)
                : method;
    }

    String where() {
        return describe(owner, method);
    }

    static String describe(Class<?> owner, Method method) {
        return owner.getName() + "." + method.getName()
                + Arrays.stream(method.getParameterTypes())
                        .map(Class::getSimpleName)
                        .collect(Collectors.joining(", ", "(", ")"));
    }

    // Written out, because the generated methods are linked at start-up and would also hash every annotation.
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof AnnotatedMethod that && owner == that.owner && method.equals(that.method);
    }

    @Override
    public int hashCode() {
        return method.hashCode();
    }

    ConfigurationMistake mistake(InvalidSettingException invalid) {
        return ConfigurationMistake.inAnnotation(where(), invalid.problem(), invalid.fix());
    }
}
