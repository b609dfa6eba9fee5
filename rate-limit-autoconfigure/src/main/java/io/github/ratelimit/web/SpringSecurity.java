package io.github.ratelimit.web;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpSession;
import java.security.Principal;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.security.authentication.AuthenticationTrustResolver;
import org.springframework.security.authentication.AuthenticationTrustResolverImpl;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.GrantedAuthority;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.oauth2.core.ClaimAccessor;
import org.springframework.security.oauth2.core.OAuth2AuthenticatedPrincipal;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.WebAttributes;
import org.springframework.util.ClassUtils;
import org.springframework.web.filter.CorsFilter;

/** Everything that touches Spring Security, which an application may not have. */
final class SpringSecurity {

    private static final boolean PRESENT = isPresent("org.springframework.security.web.SecurityFilterChain");
    private static final boolean OAUTH = PRESENT && isPresent("org.springframework.security.oauth2.core.ClaimAccessor");

    private SpringSecurity() {}

    private static boolean isPresent(String type) {
        return ClassUtils.isPresent(type, SpringSecurity.class.getClassLoader());
    }

    static @Nullable String user(HttpServletRequest request) {
        Principal principal = principal(request);
        return principal == null ? null : principal.getName();
    }

    static @Nullable String claim(HttpServletRequest request, String name) {
        Object claim = OAUTH ? OAuth.claim(principal(request), name) : null;
        return claim == null ? null : claim.toString();
    }

    static boolean hasRole(HttpServletRequest request, String role) {
        return request.isUserInRole(role) || (PRESENT && principal(request) != null && Core.hasAuthority(role));
    }

    /** Returns the CORS filters of the security chain that would serve the request. */
    static List<CorsFilter> corsFilters(ApplicationContext context, HttpServletRequest request) {
        return PRESENT ? Core.corsFilters(context, request) : List.of();
    }

    /** Returns what the last failed form login left in the session, or null. */
    static @Nullable Object lastLoginFailure(HttpServletRequest request) {
        HttpSession session = PRESENT ? request.getSession(false) : null;
        Object forwarded = request.getAttribute(WebAttributes.AUTHENTICATION_EXCEPTION);
        try {
            return forwarded != null || session == null
                    ? forwarded
                    : session.getAttribute(WebAttributes.AUTHENTICATION_EXCEPTION);
        } catch (IllegalStateException invalidated) {
            return null;
        }
    }

    private static @Nullable Principal principal(HttpServletRequest request) {
        Principal principal = request.getUserPrincipal();
        return principal == null && PRESENT ? Core.authenticated() : principal;
    }

    private static final class Core {

        private static final AuthenticationTrustResolver TRUST = new AuthenticationTrustResolverImpl();

        static @Nullable Principal authenticated() {
            Authentication authentication = SecurityContextHolder.getContext().getAuthentication();
            return TRUST.isAuthenticated(authentication) ? authentication : null;
        }

        static boolean hasAuthority(String role) {
            Authentication authentication = SecurityContextHolder.getContext().getAuthentication();
            return authentication != null
                    && authentication.getAuthorities().stream()
                            .map(GrantedAuthority::getAuthority)
                            .anyMatch(authority ->
                                    role.equalsIgnoreCase(authority) || ("ROLE_" + role).equalsIgnoreCase(authority));
        }

        static List<CorsFilter> corsFilters(ApplicationContext context, HttpServletRequest request) {
            return context.getBeanProvider(SecurityFilterChain.class)
                    .orderedStream()
                    .filter(chain -> chain.matches(request))
                    .limit(1)
                    .flatMap(chain -> chain.getFilters().stream())
                    .filter(CorsFilter.class::isInstance)
                    .map(CorsFilter.class::cast)
                    .toList();
        }
    }

    private static final class OAuth {

        static @Nullable Object claim(@Nullable Principal principal, String name) {
            Object user = principal instanceof Authentication authentication ? authentication.getPrincipal() : null;
            if (user instanceof ClaimAccessor token) {
                return token.getClaims().get(name);
            }
            return user instanceof OAuth2AuthenticatedPrincipal oauth
                    ? oauth.getAttributes().get(name)
                    : null;
        }
    }
}
