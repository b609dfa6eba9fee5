package io.github.ratelimit.internal.servlet;

import io.github.ratelimit.KeyResolver;
import io.github.ratelimit.internal.http.Gateways;
import io.github.ratelimit.internal.http.HttpCaller;
import io.github.ratelimit.internal.http.RequestSource;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.security.Users;
import jakarta.servlet.http.Cookie;
import jakarta.servlet.http.HttpServletRequest;
import java.security.Principal;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.web.util.WebUtils;

/** Reads a servlet request. */
final class ServletCaller extends HttpCaller {

    private final WebLimits web;
    private final LimitedRequest limited;
    private final HttpServletRequest request;
    private final boolean atHandler;

    /** Reads {@code request}, as the current filter or handler sees it. At a handler, Spring MVC has routed it. */
    ServletCaller(WebLimits web, LimitedRequest limited, HttpServletRequest request, boolean atHandler) {
        super(web.rules);
        this.web = web;
        this.limited = limited;
        this.request = request;
        this.atHandler = atHandler;
    }

    @Override
    protected @Nullable String header(String name) {
        return request.getHeader(name);
    }

    @Override
    protected List<String> headerLines(String name) {
        return Collections.list(request.getHeaders(name));
    }

    @Override
    protected List<String> headerNames() {
        return Collections.list(request.getHeaderNames());
    }

    @Override
    protected @Nullable String cookie(String name) {
        Cookie cookie = WebUtils.getCookie(request, name);
        return cookie == null ? null : cookie.getValue();
    }

    @Override
    protected @Nullable String field(String name) {
        try {
            if (!Gateways.ON_MVC) {
                return request.getParameter(name);
            }
            // The gateway's filter hides a form's fields, as it passes them on in the body.
            String[] values = ClientAddresses.unwrap(request).getParameterValues(name);
            return values == null ? null : Gateways.onlyValue(Arrays.asList(values));
        } catch (RuntimeException malformed) {
            limited.onUnreadableFields(malformed);
            throw malformed;
        }
    }

    @Override
    protected @Nullable String pathVariable(String name) {
        return request.getAttribute("org.springframework.web.servlet.HandlerMapping.uriTemplateVariables")
                        instanceof Map<?, ?> variables
                ? (String) variables.get(name)
                : null;
    }

    @Override
    protected @Nullable String resolved(String bean) {
        return web.context.getBean(bean, KeyResolver.class).resolve(request);
    }

    @Override
    protected String method() {
        return request.getMethod();
    }

    @Override
    protected @Nullable String template() {
        return atHandler ? MvcRoutes.template(request) : web.mvc.templateAhead(request);
    }

    @Override
    protected @Nullable Principal principal() {
        return SpringSecurity.principal(request);
    }

    @Override
    protected RequestSource source() {
        return limited.source();
    }

    @Override
    protected boolean isAheadOfAuthentication() {
        // The container may have authenticated the request before any filter.
        return !limited.ending.isPastAuthentication() && request.getUserPrincipal() == null;
    }

    @Override
    protected boolean isLoginForm() {
        return web.loginForms.obtain().test(request);
    }

    @Override
    protected @Nullable String requestedSessionId() {
        return request.getRequestedSessionId();
    }

    @Override
    protected boolean mayBeSignedInBySession() {
        return request.isRequestedSessionIdValid();
    }

    @Override
    public boolean mayBeProxied() {
        return limited.source().mayBeProxied(ClientAddresses.unwrap(request)::getHeader);
    }

    @Override
    public boolean isProbe() {
        return limited.isProbe();
    }

    @Override
    public boolean hasRole(String role) {
        return request.isUserInRole(role) || Users.hasRole(Users.ofThisThread(), role);
    }

    @Override
    public boolean readsInSignedInSession() {
        return request.getMethod().equals("GET") && SpringSecurity.hasSignedInSession(request);
    }

    @Override
    public Key route() {
        return web.routeKeys
                .get()
                .of(request.getMethod(), request.getRequestURI(), () -> web.mvc.templateAhead(request));
    }
}
