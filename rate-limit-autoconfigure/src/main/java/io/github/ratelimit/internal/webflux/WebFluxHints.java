package io.github.ratelimit.internal.webflux;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.util.ClassUtils;
import org.springframework.web.server.ServerWebExchange;

/** Keeps, for a native image, what this package reaches by name or by reflection. */
final class WebFluxHints implements RuntimeHintsRegistrar {
    private static final String CONTROLLERS = "org.springframework.web.reactive.result.method.annotation.";
    private static final String SECURITY = "org.springframework.security.web.server.";

    private static final Map<String, List<String>> FIELDS = Map.of(
            CONTROLLERS + "RequestMappingHandlerAdapter",
            List.of("scheduler", "methodResolver"),
            CONTROLLERS + "ControllerMethodResolver",
            List.of("requestMappingResolvers", "exceptionHandlerAdviceCache", "exceptionHandlerCache"),
            SECURITY + "authentication.AuthenticationWebFilter",
            List.of(
                    "requiresAuthenticationMatcher",
                    "authenticationConverter",
                    "authenticationSuccessHandler",
                    "authenticationFailureHandler"),
            SECURITY + "authorization.ExceptionTranslationWebFilter",
            List.of("authenticationEntryPoint"),
            SECURITY + "SecurityWebFilterChain",
            List.of(),
            "org.springframework.cloud.gateway.filter.GatewayFilter",
            List.of(),
            "reactor.netty.http.server.HttpServerRequest",
            List.of(),
            "jakarta.servlet.http.HttpServletRequest",
            List.of());

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        if (!ClassUtils.isPresent(CONTROLLERS + "RequestMappingHandlerAdapter", loader)) {
            return;
        }
        ReflectionHints reflection = hints.reflection();
        FIELDS.forEach((name, fields) ->
                reflection.registerTypeIfPresent(loader, name, type -> fields.forEach(type::withField)));
        reflection.registerTypeIfPresent(
                loader, CONTROLLERS + "RequestMappingHandlerAdapter", MemberCategory.INVOKE_DECLARED_METHODS);
        reflection.registerTypeIfPresent(loader, FluxApiVersions.STRATEGY, MemberCategory.INVOKE_PUBLIC_METHODS);
        hints.proxies().registerJdkProxy(ServerHttpRequest.class).registerJdkProxy(ServerWebExchange.class);
    }
}
