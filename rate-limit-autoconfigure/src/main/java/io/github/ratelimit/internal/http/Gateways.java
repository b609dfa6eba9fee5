package io.github.ratelimit.internal.http;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** What differs when the application is a Spring Cloud Gateway, and so cannot know how its upstream reads a request. */
public final class Gateways {
    public static final boolean ON_WEBFLUX = isPresent("org.springframework.cloud.gateway.filter.GatewayFilter");
    public static final boolean ON_MVC =
            isPresent("org.springframework.cloud.gateway.server.mvc.filter.FilterSupplier");

    private Gateways() {}

    private static boolean isPresent(String type) {
        return ClassUtils.isPresent(type, Gateways.class.getClassLoader());
    }

    /** Returns a field's value, or null if it has several: an upstream may take any of them, and the others would be decoys. */
    public static @Nullable String onlyValue(@Nullable List<String> values) {
        return values != null && values.stream().distinct().count() == 1 ? values.get(0) : null;
    }
}
