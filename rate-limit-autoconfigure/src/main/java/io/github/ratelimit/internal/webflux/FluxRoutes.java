package io.github.ratelimit.internal.webflux;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.http.Gateways;
import io.github.ratelimit.internal.http.RequestPaths;
import io.github.ratelimit.internal.http.RoutePattern;
import io.github.ratelimit.internal.http.WebRules;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.RequestPath;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;
import reactor.core.publisher.Flux;

/** Asks WebFlux how it would serve a request, before the request gets there. */
final class FluxRoutes {
    private static final String GATEWAY_PATTERN =
            "org.springframework.cloud.gateway.support.ServerWebExchangeUtils.gatewayPredicateMatchedPathAttr";

    private final ApplicationContext context;
    private final String basePath;

    // Filters are made before the handler mappings are.
    private final SingletonSupplier<List<HandlerMapping>> mappings;
    private final SingletonSupplier<Optional<FluxApiVersions>> versions;

    FluxRoutes(ApplicationContext context) {
        this.context = context;
        this.basePath = basePath(context.getEnvironment());
        this.mappings = SingletonSupplier.of(() ->
                context.getBeanProvider(HandlerMapping.class).orderedStream().toList());
        this.versions = SingletonSupplier.of(() -> Optional.ofNullable(FluxApiVersions.of(context)));
    }

    static String basePath(Environment environment) {
        String path = environment.getProperty("spring.webflux.base-path", "").strip();
        return StringUtils.trimTrailingCharacter(path.startsWith("/") ? path : "/" + path, '/');
    }

    WebRules.Routing routing() {
        return new WebRules.Routing(
                parser(context), requireNonNullElse(versions.obtain().orElse(null), RoutePattern.Versions.NONE));
    }

    /** Returns the parser that the application's own patterns go through, which may ignore case. */
    static PathPatternParser parser(ApplicationContext context) {
        return context.getBeanProvider(RequestMappingHandlerMapping.class)
                .orderedStream()
                .findFirst()
                .map(RequestMappingHandlerMapping::getPathPatternParser)
                .orElse(PathPatternParser.defaultInstance);
    }

    RequestPaths pathsOf(ServerWebExchange exchange) {
        RequestPath path = exchange.getRequest().getPath();
        PathContainer sent = path.pathWithinApplication();
        // A gateway routes by the whole path, with any prefix that a forwarding header has added.
        PathContainer routed =
                Gateways.ON_WEBFLUX && !path.contextPath().value().equals(basePath) ? path : sent;
        return new RequestPaths(
                sent.value(),
                normalised(routed),
                () -> versions.obtain().map(all -> all.versionOf(exchange)).orElse(null));
    }

    /** WebFlux routes by the path as it was sent, but a file system or an upstream reads /x/../api as /api. */
    private static String normalised(PathContainer path) {
        String text = path.value();
        if (RequestPaths.isPlain(text) && !text.contains("/.") && !text.contains("//")) {
            return text;
        }
        String decoded = path.elements().stream()
                .map(part -> part instanceof PathContainer.PathSegment segment ? segment.valueToMatch() : part.value())
                .collect(Collectors.joining());
        return StringUtils.cleanPath(decoded.replaceAll("/+", "/")).replaceFirst("^(/\\.\\.)+(/|$)", "/");
    }

    /** Routes a copy of the request, which then has the attributes and the CORS headers that the real one would get. */
    ServerWebExchange tryOut(ServerWebExchange exchange) {
        ServerWebExchange scratch = new ScratchExchange(exchange);
        Monos.now(Flux.fromIterable(mappings.obtain())
                .concatMap(mapping -> mapping.getHandler(scratch))
                .next());
        return scratch;
    }

    /** Returns the template of the route that was chosen, or null. */
    static @Nullable String template(ServerWebExchange routed) {
        return routed.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE) instanceof PathPattern pattern
                ? pattern.getPatternString()
                : routed.getAttribute(GATEWAY_PATTERN);
    }

    static Map<String, String> variables(ServerWebExchange routed) {
        return routed.getAttributeOrDefault(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE, Map.of());
    }
}
