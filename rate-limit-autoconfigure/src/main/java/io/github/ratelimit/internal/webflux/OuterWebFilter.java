package io.github.ratelimit.internal.webflux;

import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.engine.Stage;
import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/** Opens each request's lease, runs the policies ahead of authentication, and lets the code further down find the request. */
final class OuterWebFilter implements WebFilter, Ordered {

    /** That of Spring Security's WebFilterChainProxy, which no setting changes. */
    private static final int SECURITY_FILTER_ORDER = -100;

    private final FluxLimits web;

    OuterWebFilter(FluxLimits web) {
        this.web = web;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        return Mono.deferContextual(context -> {
            Arrival arrival = context.getOrDefault(Arrival.class, null);
            if (arrival == null) {
                // A test has put this filter into a chain of its own.
                return chain.filter(exchange);
            }
            // An earlier filter may run the chain a second time.
            LimitedExchange known = LimitedExchange.of(exchange);
            LimitedExchange limited = known != null ? known : new LimitedExchange(web, arrival, exchange);
            arrival.endWith(limited);
            return limited.filter(Stage.BEFORE_AUTH, exchange, context, chain)
                    .onErrorResume(limited::refuseOrRethrow)
                    .contextWrite(outer ->
                            outer.put(ActiveRequest.class, limited).put(CurrentCaller.CONTEXT_KEY, limited.caller));
        });
    }

    @Override
    public int getOrder() {
        return SECURITY_FILTER_ORDER - 1;
    }

    /** WebFlux asks for this on every request, for its stack traces. */
    @Override
    public String toString() {
        return "rate limits before authentication";
    }
}
