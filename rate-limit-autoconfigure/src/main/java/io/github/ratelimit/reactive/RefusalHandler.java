package io.github.ratelimit.reactive;

import io.github.ratelimit.RateLimitExceededException;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Writes the body of every refusal in a WebFlux application, in place of the problem document and the page for browsers. */
@FunctionalInterface
public interface RefusalHandler {

    /** Writes the content type and body. The status and the other headers are set already, and may be changed. */
    Mono<Void> handle(ServerWebExchange exchange, RateLimitExceededException refusal);
}
