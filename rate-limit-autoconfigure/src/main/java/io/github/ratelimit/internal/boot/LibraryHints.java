package io.github.ratelimit.internal.boot;

import io.github.ratelimit.internal.actuate.StoreHealth;
import io.github.ratelimit.internal.setup.MaxWaiting;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.util.ClassUtils;

/** Registers native image hints for the resources that the starter reads, and the types that it looks up by name. */
final class LibraryHints implements RuntimeHintsRegistrar {

    /** Types whose presence turns a feature on. */
    private static final List<String> OPTIONAL_TYPES = List.of(
            "com.google.rpc.RetryInfo",
            "io.github.resilience4j.circuitbreaker.CircuitBreaker",
            "io.lettuce.core.RedisClient",
            "org.springframework.cloud.gateway.server.mvc.filter.FilterSupplier",
            "io.micrometer.context.ContextRegistry",
            "org.springframework.ai.model.tool.internal.ToolCallReactiveContextHolder",
            "org.springframework.web.bind.annotation.ControllerAdvice",
            "kotlinx.coroutines.reactor.MonoKt",
            "org.eclipse.jetty.server.Server",
            "org.postgresql.PGConnection",
            "org.springframework.data.redis.connection.RedisConnectionFactory",
            "org.springframework.grpc.server.advice.GrpcAdvice",
            "org.springframework.security.core.Authentication",
            "org.springframework.security.oauth2.core.ClaimAccessor",
            "org.springframework.security.web.SecurityFilterChain",
            "org.springframework.web.servlet.DispatcherServlet",
            "org.springframework.web.util.pattern.PathPattern",
            "reactor.core.publisher.Flux",
            "redis.clients.jedis.Connection");

    /**
     * Types whose getters lead from the context to Jetty's server, and from a servlet request to Jetty's own request.
     */
    private static final List<String> JETTY_ACCESSORS = List.of(
            "org.eclipse.jetty.ee10.servlet.ServletApiRequest",
            "org.eclipse.jetty.ee11.servlet.ServletApiRequest",
            "org.springframework.boot.jetty.JettyWebServer",
            "org.springframework.boot.web.embedded.jetty.JettyWebServer",
            "org.springframework.boot.web.server.servlet.context.ServletWebServerApplicationContext",
            "org.springframework.boot.web.servlet.context.ServletWebServerApplicationContext");

    private static final List<String> TOMCAT_FACTORIES = List.of(
            "org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory",
            "org.springframework.boot.web.embedded.tomcat.TomcatServletWebServerFactory");

    private static final String CAFFEINE = "com.github.benmanes.caffeine.cache.";

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        hints.resources()
                .registerPattern("io/github/ratelimit/internal/redis/*.lua")
                .registerPattern("io/github/ratelimit/jdbc/*")
                .registerResourceBundle("inet.ipaddr.IPAddressResources");
        ReflectionHints reflection = hints.reflection();
        OPTIONAL_TYPES.forEach(type -> reflection.registerTypeIfPresent(loader, type));
        MaxWaiting.JETTY_FACTORIES.forEach(type -> reflection.registerTypeIfPresent(loader, type));
        Stream.concat(JETTY_ACCESSORS.stream(), TOMCAT_FACTORIES.stream())
                .forEach(type -> reflection.registerTypeIfPresent(loader, type, MemberCategory.INVOKE_PUBLIC_METHODS));
        reflection.registerTypeIfPresent(
                loader, "org.springframework.http.HttpHeaders", MemberCategory.INVOKE_PUBLIC_METHODS);
        reflection.registerTypeIfPresent(
                loader, "com.zaxxer.hikari.HikariDataSource", MemberCategory.INVOKE_PUBLIC_METHODS);
        reflection.registerTypeIfPresent(
                loader, "org.springframework.web.filter.ForwardedHeaderFilter", type -> type.withField("removeOnly"));
        reflection.registerTypeIfPresent(
                loader,
                "org.springframework.security.web.authentication.AbstractAuthenticationProcessingFilter",
                type -> type.withField("requiresAuthenticationRequestMatcher"));

        reflection.registerTypeIfPresent(
                loader,
                "org.springframework.graphql.data.method.annotation.support.AnnotatedControllerDetectionSupport",
                type -> type.withField("blockingMethodPredicate"));

        reflection.registerTypeIfPresent(loader, "io.lettuce.core.RedisClient", type -> type.withField("redisURI"));
        reflection.registerTypeIfPresent(
                loader, "io.lettuce.core.cluster.RedisClusterClient", type -> type.withField("initialUris"));
        // Caffeine generates a cache class and a node class for each set of features: here a maximum size or weight, or
        // weak keys.
        for (String cache : List.of("SSMS", "SSMW", "WS")) {
            reflection.registerTypeIfPresent(
                    loader,
                    CAFFEINE + cache,
                    type -> type.withField("FACTORY").withMembers(MemberCategory.INVOKE_DECLARED_CONSTRUCTORS));
        }
        for (String node : List.of("PSMS", "PSMW", "FS")) {
            reflection.registerTypeIfPresent(loader, CAFFEINE + node, MemberCategory.INVOKE_DECLARED_CONSTRUCTORS);
        }

        StoreHealth.indicatorType(loader).ifPresent(indicator -> registerHealth(hints, indicator));
    }

    private static void registerHealth(RuntimeHints hints, Class<?> indicator) {
        Class<?> health = ClassUtils.getMethod(indicator, "health").getReturnType();
        Class<?> builder = ClassUtils.getMethod(health, "up").getReturnType();
        hints.proxies().registerJdkProxy(indicator);
        for (Class<?> type : List.of(indicator, health, builder)) {
            hints.reflection().registerType(type, MemberCategory.INVOKE_PUBLIC_METHODS);
        }
    }
}
