package io.github.ratelimit.internal.openapi;

import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.policy.Policy;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.method.HandlerMethod;

/** Finds the public limits of an operation, by matching example requests against the policies and annotations. */
final class LimitFinder {

    private final Engine engine;
    private final Enforcement enforcement;
    private final Function<String, Stream<Set<RequestMethod>>> methodsServedAt;
    private final String servletPath;

    /**
     * Creates the finder.
     *
     * @param methodsServedAt gives the methods of each route that has exactly this path
     * @param servletPath what policies' paths start with, and a document's paths do not
     */
    LimitFinder(
            Engine engine,
            Enforcement enforcement,
            Function<String, Stream<Set<RequestMethod>>> methodsServedAt,
            String servletPath) {
        this.engine = engine;
        this.enforcement = enforcement;
        this.methodsServedAt = methodsServedAt;
        this.servletPath = servletPath.replaceFirst("/$", "");
    }

    /**
     * Returns the limits in the order in which they are applied. An operation has several handlers if they differ only
     * in conditions such as headers or media types.
     */
    List<OperationLimit> find(String method, PathTemplate template, List<HandlerMethod> handlers) {
        Set<String> paths = examples(method, template);
        List<String> limited = paths.stream()
                .map(path -> servletPath + path)
                .filter(path -> !enforcement.exempts(path))
                .toList();

        // For each policy, one cost for each pair of example path and handler that the policy applies to.
        Map<String, List<OptionalLong>> costsByPolicy = new LinkedHashMap<>();
        List<Map<String, OptionalLong>> annotations = handlers.isEmpty()
                ? List.of(Map.of())
                : handlers.stream().map(enforcement::costsOf).toList();
        for (String path : limited) {
            for (Map<String, OptionalLong> annotated : annotations) {
                Map<String, OptionalLong> costs = new LinkedHashMap<>();
                for (Policy policy : enforcement.policiesOn(method, path)) {
                    costs.put(policy.name(), OptionalLong.of(policy.cost()));
                }
                annotated.forEach(costs::putIfAbsent);
                costs.forEach((policy, cost) -> costsByPolicy
                        .computeIfAbsent(policy, first -> new ArrayList<>())
                        .add(cost));
            }
        }
        return costsByPolicy.entrySet().stream()
                .map(costs -> new OperationLimit(
                        engine.limiter(costs.getKey()).policy(),
                        Set.copyOf(costs.getValue()).size() == 1
                                ? costs.getValue().get(0)
                                : OptionalLong.empty(),
                        costs.getValue().size() < paths.size() * annotations.size()))
                .filter(OperationLimit::isPublic)
                .toList();
    }

    private Set<String> examples(String method, PathTemplate template) {
        Set<String> paths = new LinkedHashSet<>(template.examples());
        engine.limiters().values().stream()
                .flatMap(limiter -> limiter.policy().paths().stream())
                .map(pattern -> pattern.startsWith(servletPath) ? pattern.substring(servletPath.length()) : pattern)
                .map(template::exampleNear)
                .filter(path -> !paths.contains(path) && !hasItsOwnHandler(method, path))
                .forEachOrdered(paths::add);
        return paths;
    }

    /**
     * A policy on {@code /users/me} does not apply to the operation {@code /users/{id}} if each has its own handler.
     */
    private boolean hasItsOwnHandler(String method, String path) {
        return methodsServedAt
                .apply(path)
                .anyMatch(methods -> methods.isEmpty()
                        || methods.stream().anyMatch(served -> served.name().equals(method)));
    }
}
