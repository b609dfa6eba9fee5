package io.github.ratelimit.internal.webflux;

import io.github.ratelimit.internal.engine.Stage;
import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/** Runs the policies that need to know who signed in, and then the overload gate. */
final class InnerWebFilter implements WebFilter, Ordered {

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        LimitedExchange limited = LimitedExchange.of(exchange);
        return limited == null
                ? chain.filter(exchange)
                : Mono.deferContextual(context -> limited.filter(Stage.AFTER_AUTH, exchange, context, chain));
    }

    /** Last, so that an authentication filter of the application's own has run too. Of equals, its beans come first. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    /** WebFlux asks for this on every request, for its stack traces. */
    @Override
    public String toString() {
        return "rate limits after authentication";
    }
}
