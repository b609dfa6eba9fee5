package io.github.ratelimit.gateway;

import io.github.ratelimit.internal.servlet.MvcGateway;
import org.springframework.cloud.gateway.server.mvc.common.MvcUtils;
import org.springframework.cloud.gateway.server.mvc.common.Shortcut;
import org.springframework.web.servlet.function.HandlerFilterFunction;
import org.springframework.web.servlet.function.ServerResponse;

/**
 * Limits a route of the MVC flavour of Spring Cloud Gateway.
 *
 * <pre>{@code
 * route("orders").GET("/orders/**", http()).before(uri(orders)).filter(rateLimit("api")).build()
 * }</pre>
 */
public final class RateLimitFilterFunctions {

    private RateLimitFilterFunctions() {}

    /** Returns a filter that counts each request under a policy of {@code rate-limit.policies}. */
    @Shortcut
    public static HandlerFilterFunction<ServerResponse, ServerResponse> rateLimit(String policy) {
        return (request, next) -> {
            ServerResponse refusal =
                    MvcGateway.admit(request.servletRequest(), policy, MvcUtils.getUriTemplateVariables(request));
            return refusal != null ? refusal : next.handle(request);
        };
    }
}
