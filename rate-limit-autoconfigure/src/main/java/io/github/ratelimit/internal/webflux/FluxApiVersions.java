package io.github.ratelimit.internal.webflux;

import io.github.ratelimit.internal.http.ApiVersions;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.RequestPath;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.util.ClassUtils;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Asks WebFlux's strategy for API versions. */
final class FluxApiVersions extends ApiVersions<ServerWebExchange> {

    static final String STRATEGY = "org.springframework.web.reactive.accept.ApiVersionStrategy";

    private static final String BEAN = "webFluxApiVersionStrategy";

    private final Method resolveVersion;

    private FluxApiVersions(Object strategy, Class<?> type) {
        super(strategy, type);
        // The first gives a Mono, and has replaced the second since Spring 7.0.3.
        Method reactive = ClassUtils.getMethodIfAvailable(type, "resolveApiVersion", ServerWebExchange.class);
        this.resolveVersion =
                reactive != null ? reactive : ClassUtils.getMethod(type, "resolveVersion", ServerWebExchange.class);
    }

    /** Returns null if the application has no API versions. */
    static @Nullable FluxApiVersions of(ApplicationContext context) {
        if (!context.containsBean(BEAN)) {
            return null;
        }
        Class<?> type = ClassUtils.resolveClassName(STRATEGY, context.getClassLoader());
        Object strategy = context.getBean(BEAN);
        return type.isInstance(strategy) ? new FluxApiVersions(strategy, type) : null;
    }

    @Override
    protected ServerWebExchange requestFor(String path) {
        ServerHttpRequest request = stub(
                ServerHttpRequest.class,
                Map.of(
                        "getPath",
                        RequestPath.parse(path, ""),
                        "getHeaders",
                        HttpHeaders.EMPTY,
                        "getQueryParams",
                        new LinkedMultiValueMap<>()));
        return stub(ServerWebExchange.class, Map.of("getRequest", request));
    }

    private static <T> T stub(Class<T> type, Map<String, Object> answers) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(),
                new Class<?>[] {type},
                (proxy, method, arguments) -> answers.get(method.getName())));
    }

    @Override
    protected @Nullable String versionText(ServerWebExchange exchange) {
        Object answer = ask(resolveVersion, exchange);
        return (String) (answer instanceof Mono<?> later ? Monos.now(later) : answer);
    }
}
