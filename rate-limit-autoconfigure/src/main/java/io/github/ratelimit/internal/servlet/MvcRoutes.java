package io.github.ratelimit.internal.servlet;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.http.Endpoints;
import io.github.ratelimit.internal.http.RequestPaths;
import io.github.ratelimit.internal.http.RoutePattern;
import io.github.ratelimit.internal.http.WebRules;
import jakarta.servlet.http.HttpServletRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.annotation.AnnotationAwareOrderComparator;
import org.springframework.core.env.Environment;
import org.springframework.http.HttpHeaders;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.cors.CorsConfiguration;
import org.springframework.web.cors.CorsConfigurationSource;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerExecutionChain;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.util.ServletRequestPathUtils;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/** Asks Spring MVC how it would serve a request, before the request gets there. */
final class MvcRoutes {

    private static final boolean PRESENT =
            ClassUtils.isPresent("org.springframework.web.servlet.DispatcherServlet", MvcRoutes.class.getClassLoader());

    /** A route's template and CORS settings; each is null if there is none. */
    record Route(@Nullable String template, @Nullable CorsConfiguration cors) {
        static final Route UNKNOWN = new Route(null, null);
    }

    private static final Pattern STREAM =
            Pattern.compile("\\.(SseEmitter|ResponseBodyEmitter|StreamingResponseBody)\\b");
    /** Spring Data REST serves every repository under {@code /{repository}}, and has the template with its name here. */
    private static final String REPOSITORY_TEMPLATE =
            "org.springframework.data.rest.webmvc.RepositoryRestHandlerMapping.EFFECTIVE_REPOSITORY_RESOURCE_LOOKUP_PATH";

    private static final String PARSER_BEAN = "mvcPatternParser";

    private final ApplicationContext context;
    private final SingletonSupplier<Optional<Mappings>> mappings;
    private final SingletonSupplier<Optional<MvcApiVersions>> versions;

    MvcRoutes(ApplicationContext context) {
        this.context = context;
        // Filters are made before Spring MVC is.
        this.mappings = SingletonSupplier.of(() -> PRESENT ? Optional.of(new Mappings(context)) : Optional.empty());
        this.versions = SingletonSupplier.of(() -> Optional.ofNullable(MvcApiVersions.of(context)));
    }

    WebRules.Routing routing() {
        return new WebRules.Routing(
                parser(), requireNonNullElse(versions.obtain().orElse(null), RoutePattern.Versions.NONE));
    }

    RequestPaths pathsOf(HttpServletRequest request) {
        return ServletPaths.of(request, versions.obtain().orElse(null));
    }

    Route find(HttpServletRequest request) {
        return mappings.obtain().map(all -> all.find(request)).orElse(Route.UNKNOWN);
    }

    /** Returns the template of the route that will serve the request, or null. */
    @Nullable
    String templateAhead(HttpServletRequest request) {
        return mappings.obtain().map(all -> all.templates.find(request)).orElse(null);
    }

    /** Returns what comes before each of Spring MVC's routes. */
    static String servletPath(Environment environment) {
        return StringUtils.trimTrailingCharacter(environment.getProperty("spring.mvc.servlet.path", ""), '/');
    }

    /** Returns the template of the route that has served the request, or null. */
    static @Nullable String template(HttpServletRequest request) {
        return request.getAttribute(REPOSITORY_TEMPLATE) instanceof PathPattern ofRepository
                ? ofRepository.getPatternString()
                : (String) request.getAttribute("org.springframework.web.servlet.HandlerMapping.bestMatchingPattern");
    }

    /** Returns whether the handler that has served the request returns a stream. */
    static boolean streams(HttpServletRequest request) {
        return request.getAttribute("org.springframework.web.servlet.HandlerMapping.bestMatchingHandler")
                        instanceof HandlerMethod handler
                && (STREAM.matcher(handler.getMethod().getGenericReturnType().getTypeName())
                                .find()
                        || producesStream(request));
    }

    /** A Flux is a stream only in these media types; otherwise Spring MVC collects it into one answer. */
    private static boolean producesStream(HttpServletRequest request) {
        Object produced = request.getAttribute("org.springframework.web.servlet.HandlerMapping.producibleMediaTypes");
        return Endpoints.hasStreamType(produced != null ? produced : request.getHeader(HttpHeaders.ACCEPT));
    }

    /** Returns the parser that the application's own patterns go through, which may ignore case. */
    PathPatternParser parser() {
        return context.containsBean(PARSER_BEAN)
                ? context.getBean(PARSER_BEAN, PathPatternParser.class)
                : PathPatternParser.defaultInstance;
    }

    private static final class Mappings {

        private final List<HandlerMapping> inOrder;
        private final MvcTemplates templates;

        Mappings(ApplicationContext context) {
            inOrder =
                    new ArrayList<>(context.getBeansOfType(HandlerMapping.class).values());
            AnnotationAwareOrderComparator.sort(inOrder);
            // With API versions, any route may depend on a header or a parameter.
            templates = new MvcTemplates(
                    MvcApiVersions.of(context) == null ? inOrder : List.of(),
                    request -> find(request).template());
        }

        Route find(HttpServletRequest original) {
            HttpServletRequest request = new ScratchRequest(original);
            try {
                ServletRequestPathUtils.parseAndCache(request);
                for (HandlerMapping mapping : inOrder) {
                    HandlerExecutionChain chain = mapping.getHandler(request);
                    if (chain != null) {
                        return new Route(template(request), cors(chain, request));
                    }
                }
                return Route.UNKNOWN;
            } catch (Exception wrongMethodOrMediaType) {
                return Route.UNKNOWN;
            }
        }

        private static @Nullable CorsConfiguration cors(HandlerExecutionChain chain, HttpServletRequest request) {
            for (HandlerInterceptor interceptor : chain.getInterceptorList()) {
                if (interceptor instanceof CorsConfigurationSource source) {
                    return source.getCorsConfiguration(request);
                }
            }
            return null;
        }
    }
}
