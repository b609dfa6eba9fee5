package io.github.ratelimit.internal.servlet;

import io.github.ratelimit.internal.http.ApiVersions;
import jakarta.servlet.ServletContext;
import jakarta.servlet.http.HttpServletRequest;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Collections;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.context.ApplicationContext;
import org.springframework.http.server.RequestPath;
import org.springframework.util.ClassUtils;
import org.springframework.web.context.WebApplicationContext;
import org.springframework.web.util.ServletRequestPathUtils;

/** Asks Spring MVC's strategy for API versions. */
final class MvcApiVersions extends ApiVersions<HttpServletRequest> {

    private static final String STRATEGY = "org.springframework.web.accept.ApiVersionStrategy";
    private static final String BEAN = "mvcApiVersionStrategy";

    private final Method resolveVersion;
    private final String contextPath;
    private final String servletPath;

    private MvcApiVersions(Object strategy, Class<?> type, ApplicationContext context) {
        super(strategy, type);
        this.resolveVersion = ClassUtils.getMethod(type, "resolveVersion", HttpServletRequest.class);
        ServletContext container = context instanceof WebApplicationContext web ? web.getServletContext() : null;
        this.contextPath = container == null ? "" : container.getContextPath();
        this.servletPath = MvcRoutes.servletPath(context.getEnvironment());
    }

    /** Returns null if the application has no API versions. */
    static @Nullable MvcApiVersions of(ApplicationContext context) {
        if (!context.containsBean(BEAN)) {
            return null;
        }
        Class<?> type = ClassUtils.resolveClassName(STRATEGY, context.getClassLoader());
        Object strategy = context.getBean(BEAN);
        return type.isInstance(strategy) ? new MvcApiVersions(strategy, type, context) : null;
    }

    @Override
    protected HttpServletRequest requestFor(String path) {
        return (HttpServletRequest) Proxy.newProxyInstance(
                HttpServletRequest.class.getClassLoader(),
                new Class<?>[] {HttpServletRequest.class},
                (proxy, method, arguments) -> switch (method.getName()) {
                    case "getAttribute" ->
                        ServletRequestPathUtils.PATH_ATTRIBUTE.equals(arguments[0])
                                ? RequestPath.parse(contextPath + path, contextPath + servletPath)
                                : null;
                    case "getRequestURI" -> contextPath + path;
                    case "getServletPath" -> path;
                    case "getContextPath" -> contextPath;
                    case "getHeaders", "getHeaderNames" -> Collections.emptyEnumeration();
                    default -> null;
                });
    }

    @Override
    protected @Nullable String versionText(HttpServletRequest request) {
        return (String) ask(resolveVersion, request);
    }

    /** Returns the version of a request that Spring MVC has not seen yet, and whose path it has therefore not parsed. */
    @Nullable
    Object versionAhead(HttpServletRequest request) {
        HttpServletRequest scratch = new ScratchRequest(request);
        try {
            ServletRequestPathUtils.parseAndCache(scratch);
        } catch (IllegalArgumentException malformedPath) {
            return null;
        }
        return versionOf(scratch);
    }

    /** Keeps, for a native image, what is reached by reflection here. */
    static final class Hints implements RuntimeHintsRegistrar {
        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            hints.reflection().registerTypeIfPresent(loader, STRATEGY, MemberCategory.INVOKE_PUBLIC_METHODS);
            hints.proxies().registerJdkProxy(TypeReference.of("jakarta.servlet.http.HttpServletRequest"));
        }
    }
}
