package io.github.ratelimit.internal.servlet;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.http.PathIndex;
import jakarta.servlet.http.HttpServletRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.function.support.RouterFunctionMapping;
import org.springframework.web.servlet.mvc.method.RequestMappingInfo;
import org.springframework.web.servlet.mvc.method.RequestMappingInfoHandlerMapping;

/**
 * Remembers which route Spring MVC chose, for all paths of the same shape. It does so only where method and path decide:
 * Spring MVC is asked each time if a route that could match looks at headers, parameters, media types or an API version.
 */
final class MvcTemplates {

    /** An application can register routes while it runs, and Spring MVC announces none of them. */
    private static final long RECHECK_NANOS = TimeUnit.SECONDS.toNanos(1);

    private record Candidate(String template, RequestMappingInfo route) {

        boolean needsOnlyPath(String method) {
            Set<RequestMethod> methods = route.getMethodsCondition().getMethods();
            boolean forOtherMethods = !methods.isEmpty()
                    && !methods.contains(RequestMethod.resolve(method))
                    && !(method.equals("HEAD") && methods.contains(RequestMethod.GET));
            return forOtherMethods
                    || (route.getPathPatternsCondition() != null
                            && route.getParamsCondition().isEmpty()
                            && route.getHeadersCondition().isEmpty()
                            && route.getConsumesCondition().isEmpty()
                            && route.getProducesCondition().isEmpty()
                            && route.getCustomCondition() == null);
        }
    }

    private record Snapshot(List<Candidate> routes, PathIndex<Candidate, String> index, long takenAtNanos) {}

    private final List<RequestMappingInfoHandlerMapping> mappings = new ArrayList<>();
    private final Function<HttpServletRequest, @Nullable String> askMvc;
    private volatile @Nullable Snapshot snapshot;

    /** Takes the handler mappings in their order, up to the first whose routes cannot be listed. */
    MvcTemplates(List<HandlerMapping> inOrder, Function<HttpServletRequest, @Nullable String> askMvc) {
        this.askMvc = askMvc;
        for (HandlerMapping mapping : inOrder) {
            if (mapping instanceof RequestMappingInfoHandlerMapping listed && isSpringsOwn(mapping)) {
                mappings.add(listed);
            } else if (!isSpringsOwn(mapping)
                    || !(mapping instanceof RouterFunctionMapping functions)
                    || functions.getRouterFunction() != null) {
                break;
            }
        }
    }

    /** A subclass may route by anything. */
    private static boolean isSpringsOwn(HandlerMapping mapping) {
        return mapping.getClass().getName().matches("org\\.springframework\\.(web|boot)\\..*");
    }

    @Nullable
    String find(HttpServletRequest request) {
        String plain = ServletPaths.of(request, null).plain();
        if (plain == null) {
            return askMvc.apply(request);
        }
        // Under a servlet path, Spring MVC's routes begin where the path info does.
        PathIndex<Candidate, String>.Group group = index().find(requireNonNullElse(request.getPathInfo(), plain));
        String method = request.getMethod();
        String known = group.recall(method);
        if (known != null) {
            return known;
        }
        String template = askMvc.apply(request);
        if (template != null
                && group.candidates().stream().allMatch(candidate -> candidate.needsOnlyPath(method))
                && group.candidates().stream()
                        .anyMatch(candidate -> candidate.template().equals(template))) {
            group.remember(method, template);
        }
        return template;
    }

    private PathIndex<Candidate, String> index() {
        Snapshot current = snapshot;
        long nowNanos = System.nanoTime();
        if (current == null || nowNanos - current.takenAtNanos() > RECHECK_NANOS) {
            List<Candidate> routes = mappings.stream()
                    .flatMap(mapping -> mapping.getHandlerMethods().keySet().stream())
                    .flatMap(route -> route.getPatternValues().stream().map(template -> new Candidate(template, route)))
                    .toList();
            current = new Snapshot(
                    routes,
                    current != null && current.routes().equals(routes)
                            ? current.index()
                            : new PathIndex<>(routes, Candidate::template),
                    nowNanos);
            snapshot = current;
        }
        return current.index();
    }
}
