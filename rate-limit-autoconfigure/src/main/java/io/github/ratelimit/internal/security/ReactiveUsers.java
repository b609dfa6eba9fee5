package io.github.ratelimit.internal.security;

import java.security.Principal;
import org.jspecify.annotations.Nullable;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.core.context.SecurityContext;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Reads the authenticated user from a Reactor context, where reactive Spring Security keeps it. */
public final class ReactiveUsers {

    private ReactiveUsers() {}

    /** Returns null if the context has no security context, and so nothing to wait for. */
    public static @Nullable Mono<Principal> in(ContextView context) {
        return Users.HAS_SPRING_SECURITY ? Core.in(context) : null;
    }

    /** A separate class, so that Spring Security is loaded only if it is present. */
    private static final class Core {
        static @Nullable Mono<Principal> in(ContextView context) {
            return context.hasKey(SecurityContext.class)
                    ? ReactiveSecurityContextHolder.getContext()
                            .<Principal>mapNotNull(SecurityContext::getAuthentication)
                            .filter(Users::isAuthenticated)
                    : null;
        }
    }
}
