package io.github.ratelimit.internal.webflux;

import java.util.List;
import java.util.function.BiConsumer;
import org.springframework.context.ApplicationContext;
import org.springframework.security.web.server.context.WebSessionServerSecurityContextRepository;
import org.springframework.util.ClassUtils;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebSession;

/** What a request needs of reactive Spring Security. This class stands for an application without it. */
class FluxSecurity {
    private static final boolean PRESENT = ClassUtils.isPresent(
            "org.springframework.security.web.server.SecurityWebFilterChain", FluxSecurity.class.getClassLoader());

    static FluxSecurity of(ApplicationContext context) {
        return PRESENT ? SecurityChains.of(context) : new FluxSecurity();
    }

    static boolean isSignedIn(WebSession session) {
        return session.getAttribute(WebSessionServerSecurityContextRepository.DEFAULT_SPRING_SECURITY_CONTEXT_ATTR_NAME)
                != null;
    }

    /** Has Spring Security's filters tell each request what they made of its credentials. */
    void watchLogins() {}

    /** Returns whether one of Spring Security's filters would take a request for a login, as from a form. */
    boolean isLoginForm(ServerWebExchange exchange) {
        return false;
    }

    /** Returns whether the chain that serves the request has a filter that may read credentials from anywhere. */
    boolean hasCustomFilter(ServerWebExchange exchange) {
        return false;
    }

    /** Returns the filters of the chain that would serve the request. */
    List<WebFilter> filtersFor(ServerWebExchange exchange) {
        return List.of();
    }

    /** Hands over each filter of each chain, with the type of the matchers in which it keeps its paths. */
    void forEachFilter(BiConsumer<Object, Class<?>> action) {}
}
