package io.github.ratelimit.gateway;

import io.github.ratelimit.internal.webflux.FluxGateway;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;

/**
 * Limits a route of the WebFlux flavour of Spring Cloud Gateway.
 *
 * <pre>{@code
 * routes.route("orders", r -> r.path("/orders/**").filters(f -> f.filter(rateLimit("api"))).uri(orders))
 * }</pre>
 */
public final class RateLimitGatewayFilters {

    private RateLimitGatewayFilters() {}

    /** Returns a filter that counts each request under a policy of {@code rate-limit.policies}. */
    public static GatewayFilter rateLimit(String policy) {
        return (exchange, chain) -> FluxGateway.admit(
                exchange,
                policy,
                ServerWebExchangeUtils.getUriTemplateVariables(exchange),
                () -> chain.filter(exchange));
    }
}
