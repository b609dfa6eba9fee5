package io.github.ratelimit.internal.security;

import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.authentication.AuthenticationCredentialsNotFoundException;
import org.springframework.security.authentication.AuthenticationServiceException;
import org.springframework.security.authentication.InsufficientAuthenticationException;
import org.springframework.security.authorization.AuthorizationDeniedException;
import org.springframework.security.core.AuthenticationException;

/** Tells the exceptions of Spring Security apart. An application may not have it, and then none of their types is loaded. */
public final class SecurityFailures {

    private SecurityFailures() {}

    /** Returns whether the exception says that credentials were wrong, or could not be checked. */
    public static boolean isLoginFailure(Throwable failure) {
        return Users.HAS_SPRING_SECURITY
                && failure instanceof AuthenticationException
                && !(failure instanceof AuthenticationCredentialsNotFoundException)
                && !(failure instanceof InsufficientAuthenticationException);
    }

    /** Returns whether a login failed by a fault of the application's, such as a user store that is down. */
    public static boolean isServiceFault(Throwable failure) {
        return Users.HAS_SPRING_SECURITY && failure instanceof AuthenticationServiceException;
    }

    /** Returns whether the exception is the verdict of an authorization rule, such as {@code @PreAuthorize}. */
    public static boolean isRuleVerdict(Throwable failure) {
        return Users.HAS_SPRING_SECURITY && failure instanceof AuthorizationDeniedException;
    }

    /** Returns whether Spring Security answers the exception by asking the caller to sign in, or with a 403. */
    public static boolean isAnsweredBySecurity(Throwable failure) {
        return Users.HAS_SPRING_SECURITY
                && (failure instanceof AuthenticationException || failure instanceof AccessDeniedException);
    }
}
