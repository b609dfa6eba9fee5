package io.github.ratelimit.internal.servlet;

import io.github.ratelimit.internal.security.Users;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpSession;
import java.security.Principal;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.context.ApplicationContext;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.WebAttributes;
import org.springframework.security.web.authentication.AbstractAuthenticationProcessingFilter;
import org.springframework.security.web.authentication.AuthenticationFilter;
import org.springframework.security.web.authentication.preauth.AbstractPreAuthenticatedProcessingFilter;
import org.springframework.security.web.context.HttpSessionSecurityContextRepository;
import org.springframework.security.web.util.matcher.RequestMatcher;
import org.springframework.util.ClassUtils;
import org.springframework.web.filter.CorsFilter;

/** What a request needs of Spring Security, which an application may not have. */
final class SpringSecurity {

    static final boolean PRESENT = ClassUtils.isPresent(
            "org.springframework.security.web.SecurityFilterChain", SpringSecurity.class.getClassLoader());

    private SpringSecurity() {}

    static @Nullable Principal principal(HttpServletRequest request) {
        Principal principal = request.getUserPrincipal();
        return principal != null ? principal : Users.ofThisThread();
    }

    /** Returns a test of whether one of Spring Security's filters would take a request for a login, as from a form. */
    static Predicate<HttpServletRequest> loginForms(ApplicationContext context) {
        return PRESENT ? Core.loginForms(context) : request -> false;
    }

    /** Returns the CORS filters of the security chain that would serve the request. */
    static List<CorsFilter> corsFilters(ApplicationContext context, HttpServletRequest request) {
        return PRESENT ? Core.corsFilters(context, request) : List.of();
    }

    /** Returns whether the chain that serves the request has a filter that may read credentials from anywhere. */
    static boolean hasCustomFilter(ApplicationContext context, HttpServletRequest request) {
        return PRESENT && Core.hasCustomFilter(context, request);
    }

    /** Returns what the last failed form login left in the request or the session, or null. */
    static @Nullable Object lastLoginFailure(HttpServletRequest request) {
        Object forwarded = request.getAttribute(WebAttributes.AUTHENTICATION_EXCEPTION);
        return forwarded != null ? forwarded : inSession(request, WebAttributes.AUTHENTICATION_EXCEPTION);
    }

    static boolean hasSignedInSession(HttpServletRequest request) {
        return inSession(request, HttpSessionSecurityContextRepository.SPRING_SECURITY_CONTEXT_KEY) != null;
    }

    private static @Nullable Object inSession(HttpServletRequest request, String attribute) {
        HttpSession session = PRESENT ? request.getSession(false) : null;
        try {
            return session == null ? null : session.getAttribute(attribute);
        } catch (IllegalStateException invalidated) {
            return null;
        }
    }

    private static final class Core {

        static Predicate<HttpServletRequest> loginForms(ApplicationContext context) {
            List<RequestMatcher> matchers = context.getBeanProvider(SecurityFilterChain.class).stream()
                    .flatMap(chain -> chain.getFilters().stream())
                    .filter(AbstractAuthenticationProcessingFilter.class::isInstance)
                    .map(filter -> (RequestMatcher)
                            new DirectFieldAccessor(filter).getPropertyValue("requiresAuthenticationRequestMatcher"))
                    .filter(Objects::nonNull)
                    .toList();
            return request -> matchers.stream().anyMatch(matcher -> matches(matcher, request));
        }

        private static boolean matches(RequestMatcher matcher, HttpServletRequest request) {
            try {
                return matcher.matches(new ScratchRequest(request));
            } catch (RuntimeException malformedPath) {
                // Spring Security's firewall has not seen the request yet.
                return true;
            }
        }

        static List<CorsFilter> corsFilters(ApplicationContext context, HttpServletRequest request) {
            return filtersFor(context, request)
                    .filter(CorsFilter.class::isInstance)
                    .map(CorsFilter.class::cast)
                    .toList();
        }

        static boolean hasCustomFilter(ApplicationContext context, HttpServletRequest request) {
            return filtersFor(context, new ScratchRequest(request))
                    .anyMatch(filter -> filter instanceof AbstractPreAuthenticatedProcessingFilter
                            || filter instanceof AuthenticationFilter
                            || !filter.getClass().getName().startsWith("org.springframework."));
        }

        private static Stream<Filter> filtersFor(ApplicationContext context, HttpServletRequest request) {
            return context.getBeanProvider(SecurityFilterChain.class)
                    .orderedStream()
                    .filter(chain -> chain.matches(request))
                    .limit(1)
                    .flatMap(chain -> chain.getFilters().stream());
        }
    }
}
