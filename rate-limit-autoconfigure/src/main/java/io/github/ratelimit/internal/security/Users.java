package io.github.ratelimit.internal.security;

import java.security.Principal;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AuthenticationTrustResolver;
import org.springframework.security.authentication.AuthenticationTrustResolverImpl;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.GrantedAuthority;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.oauth2.core.ClaimAccessor;
import org.springframework.security.oauth2.core.OAuth2AuthenticatedPrincipal;
import org.springframework.security.oauth2.core.OAuth2Token;
import org.springframework.util.ClassUtils;

/** Reads the authenticated user from Spring Security, which an application may not have. */
public final class Users {

    public static final boolean HAS_SPRING_SECURITY = isPresent("org.springframework.security.core.Authentication");
    private static final boolean HAS_OAUTH =
            HAS_SPRING_SECURITY && isPresent("org.springframework.security.oauth2.core.ClaimAccessor");

    private Users() {}

    private static boolean isPresent(String type) {
        return ClassUtils.isPresent(type, Users.class.getClassLoader());
    }

    /** Returns the user in this thread's security context, or null. */
    public static @Nullable Principal ofThisThread() {
        return HAS_SPRING_SECURITY ? Core.authenticated() : null;
    }

    /** Returns false for the token that Spring Security gives an anonymous user. */
    public static boolean isAuthenticated(Principal user) {
        return !HAS_SPRING_SECURITY || Core.isAuthenticated(user);
    }

    public static boolean canHaveClaims() {
        return HAS_OAUTH;
    }

    public static @Nullable String claim(@Nullable Principal user, String name) {
        Object claim = HAS_OAUTH ? OAuth.claim(user, name) : null;
        return claim == null ? null : claim.toString();
    }

    /** Returns whether the user has the role, with or without {@code ROLE_}, or an authority of that name. */
    public static boolean hasRole(@Nullable Principal user, String role) {
        return HAS_SPRING_SECURITY && Core.hasAuthority(user, role);
    }

    /** Returns whether the user was authenticated by a bearer token. */
    public static boolean isByOAuthToken(Principal user) {
        return HAS_OAUTH && OAuth.isByToken(user);
    }

    /** A separate class, as is {@link OAuth}, so that Spring Security is loaded only if it is present. */
    private static final class Core {

        private static final AuthenticationTrustResolver TRUST = new AuthenticationTrustResolverImpl();

        static @Nullable Principal authenticated() {
            Authentication authentication = SecurityContextHolder.getContext().getAuthentication();
            return TRUST.isAuthenticated(authentication) ? authentication : null;
        }

        static boolean isAuthenticated(Principal user) {
            return !(user instanceof Authentication authentication) || TRUST.isAuthenticated(authentication);
        }

        static boolean hasAuthority(@Nullable Principal user, String role) {
            return user instanceof Authentication authentication
                    && authentication.getAuthorities().stream()
                            .map(GrantedAuthority::getAuthority)
                            .anyMatch(authority ->
                                    role.equalsIgnoreCase(authority) || ("ROLE_" + role).equalsIgnoreCase(authority));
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

        static boolean isByToken(Principal user) {
            return user instanceof Authentication authentication
                    && authentication.getCredentials() instanceof OAuth2Token;
        }
    }
}
