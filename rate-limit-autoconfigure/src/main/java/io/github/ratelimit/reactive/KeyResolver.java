package io.github.ratelimit.reactive;

import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Says who is counted under {@code key: bean:NAME} in a WebFlux application, where NAME is this bean's name. */
@FunctionalInterface
public interface KeyResolver {

    /** Emits the request's key, used exactly as given. If it is empty or fails, the client address is counted. */
    Mono<String> resolve(ServerWebExchange exchange);
}
