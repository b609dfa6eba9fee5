package io.github.ratelimit.internal.webflux;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Lets the engine, which reads a caller synchronously, ask the parts of WebFlux that answer with a Mono. */
final class Monos {

    private Monos() {}

    /** Returns the value that a Mono has at once, or null. One that would take longer is cancelled. */
    static <T> @Nullable T now(Mono<T> source) {
        CompletableFuture<@Nullable T> value = source.toFuture();
        return value.cancel(false) || value.isCompletedExceptionally() ? null : value.join();
    }
}
