package io.github.ratelimit.internal.webflux;

import io.github.ratelimit.internal.http.AppRoutes;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.http.server.reactive.HttpHandler;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.reactive.function.server.support.RouterFunctionMapping;
import org.springframework.web.reactive.handler.AbstractUrlHandlerMapping;
import org.springframework.web.reactive.resource.ResourceWebHandler;
import org.springframework.web.reactive.result.method.RequestMappingInfoHandlerMapping;

/** The paths that a WebFlux application serves, inside its base path, as far as they can be listed. */
public final class FluxAppRoutes extends AppRoutes {

    public FluxAppRoutes(ApplicationContext context) {
        super(FluxRoutes.parser(context), "");
        if (context.getBeanNamesForType(HttpHandler.class, true, false).length == 0) {
            // A test's slice of the application.
            unlisted.add("/**");
        }
        context.getBeansOfType(HandlerMapping.class).values().forEach(this::add);
        FluxSecurity.of(context).forEachFilter(this::addPathsOfMatchers);
    }

    public static String basePath(Environment environment) {
        return FluxRoutes.basePath(environment);
    }

    private void add(HandlerMapping mapping) {
        if (mapping instanceof RequestMappingInfoHandlerMapping methods) {
            methods.getHandlerMethods().keySet().stream()
                    .flatMap(route -> route.getPatternsCondition().getPatterns().stream())
                    .forEach(pattern -> listed.add(pattern.getPatternString()));
        } else if (mapping instanceof AbstractUrlHandlerMapping urls) {
            urls.getHandlerMap().forEach((pattern, handler) -> {
                if (pattern.getPatternString().equals("/**") && handler instanceof ResourceWebHandler files) {
                    staticFiles.addAll(files.getLocations());
                } else {
                    listed.add(pattern.getPatternString());
                }
            });
        } else if (!(mapping instanceof RouterFunctionMapping functions) || functions.getRouterFunction() != null) {
            unlisted.add("/**");
        }
    }
}
