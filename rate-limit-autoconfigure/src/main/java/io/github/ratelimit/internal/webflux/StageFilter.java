package io.github.ratelimit.internal.webflux;

import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.engine.Stage;
import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** The outer or the inner filter. The outer one opens each request's lease, and lets the code further down find it. */
record StageFilter(FluxLimits web, Stage stage, int order) implements WebFilter, Ordered {

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        return Mono.deferContextual(context -> {
            Arrival arrival = context.getOrDefault(Arrival.class, null);
            if (arrival == null) {
                // A test has put this filter into a chain of its own.
                return chain.filter(exchange);
            }
            LimitedExchange limited = arrival.limited();
            if (limited == null) {
                limited = new LimitedExchange(web, arrival, exchange);
                arrival.endWith(limited);
            }
            return stage == Stage.BEFORE_AUTH
                    ? enter(limited, exchange, context, chain)
                    : limited.filter(stage, exchange, context, chain);
        });
    }

    private Mono<Void> enter(
            LimitedExchange limited, ServerWebExchange exchange, ContextView context, WebFilterChain chain) {
        return limited.filter(stage, exchange, context, chain)
                .onErrorResume(limited::refuseOrRethrow)
                .contextWrite(Context.of(ActiveRequest.class, limited, CurrentCaller.CONTEXT_KEY, limited.caller));
    }

    @Override
    public int getOrder() {
        return order;
    }
}
