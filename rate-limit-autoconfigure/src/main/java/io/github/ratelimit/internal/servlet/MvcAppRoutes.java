package io.github.ratelimit.internal.servlet;

import io.github.ratelimit.internal.http.AppRoutes;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletRegistration;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.util.matcher.RequestMatcher;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.function.support.RouterFunctionMapping;
import org.springframework.web.servlet.handler.AbstractUrlHandlerMapping;
import org.springframework.web.servlet.mvc.method.RequestMappingInfoHandlerMapping;
import org.springframework.web.servlet.resource.ResourceHttpRequestHandler;

/** The paths that a Spring MVC application serves, inside its context path, as far as they can be listed. */
public final class MvcAppRoutes extends AppRoutes {

    private static final Set<String> CONTAINERS_OWN = Set.of("default", "jsp");

    /** Lists the routes. This makes the handler mappings, if they are lazy. */
    public MvcAppRoutes(ApplicationContext context, @Nullable ServletContext container) {
        super(new MvcRoutes(context).parser(), MvcRoutes.servletPath(context.getEnvironment()));
        addServlets(container);
        context.getBeansOfType(HandlerMapping.class).values().forEach(this::add);
        if (SpringSecurity.PRESENT) {
            context.getBeanProvider(SecurityFilterChain.class).stream()
                    .flatMap(chain -> chain.getFilters().stream())
                    .forEach(filter -> addPathsOfMatchers(filter, RequestMatcher.class));
        }
    }

    private void addServlets(@Nullable ServletContext container) {
        Map<String, ? extends ServletRegistration> servlets =
                container == null ? Map.of() : container.getServletRegistrations();
        if (servlets.isEmpty()) {
            // A test on a mock container, which may hold only a slice of the application.
            unlisted.add("/**");
        }
        servlets.forEach((name, servlet) -> {
            if (!CONTAINERS_OWN.contains(name)
                    && !DispatcherServlet.class.getName().equals(servlet.getClassName())) {
                for (String mapping : servlet.getMappings()) {
                    boolean everywhere = mapping.matches("/\\*?|\\*\\..*");
                    (everywhere ? unlisted : listed).add(everywhere ? "/**" : mapping.replaceFirst("/\\*$", "/**"));
                }
            }
        });
    }

    private void add(HandlerMapping mapping) {
        if (mapping instanceof RequestMappingInfoHandlerMapping methods) {
            methods.getHandlerMethods()
                    .keySet()
                    .forEach(route -> route.getPatternValues().forEach(path -> listed.add(servletPath + path)));
        } else if (mapping instanceof AbstractUrlHandlerMapping urls) {
            if (urls.getRootHandler() != null) {
                listed.add(servletPath + "/");
            }
            if (urls.getDefaultHandler() != null) {
                unlisted.add(servletPath + "/**");
            }
            urls.getHandlerMap().forEach((path, handler) -> {
                if (path.equals("/**") && handler instanceof ResourceHttpRequestHandler files) {
                    staticFiles.addAll(files.getLocations());
                } else {
                    listed.add(servletPath + path);
                }
            });
        } else if (!(mapping instanceof RouterFunctionMapping functions) || functions.getRouterFunction() != null) {
            unlisted.add(servletPath + "/**");
        }
    }
}
