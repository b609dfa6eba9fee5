package io.github.ratelimit.internal.webflux;

import io.github.ratelimit.internal.http.UpstreamFields;
import java.util.Map;
import java.util.function.Supplier;
import org.springframework.http.HttpHeaders;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** What the WebFlux flavour of Spring Cloud Gateway needs of a request. It does nothing while rate limiting is disabled. */
public final class FluxGateway {

    private FluxGateway() {}

    /** Admits the request under its route's policy, and then goes on. */
    public static Mono<Void> admit(
            ServerWebExchange exchange, String policy, Map<String, ?> pathVariables, Supplier<Mono<Void>> next) {
        LimitedExchange limited = LimitedExchange.of(exchange);
        if (limited == null) {
            return next.get();
        }
        return Mono.deferContextual(context -> {
            limited.moveTo(exchange, context);
            return limited.unlessRefused(limited.admit(limited.web.rules.permitsOfRoute(policy, pathVariables)), next);
        });
    }

    /** Moves the upstream's rate limit fields into the gateway's own, and returns its other headers. */
    public static HttpHeaders mergeFields(HttpHeaders upstream, ServerWebExchange exchange) {
        LimitedExchange limited = LimitedExchange.of(exchange);
        return limited == null
                ? upstream
                : UpstreamFields.merge(
                        limited.web.rules,
                        limited.scope.lease,
                        upstream,
                        exchange.getResponse().getHeaders()::set);
    }
}
