package io.github.ratelimit.internal.webflux;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.internal.http.AppAnswer;
import io.github.ratelimit.internal.http.Endpoints;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.DispatchExceptionHandler;
import org.springframework.web.reactive.HandlerAdapter;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.function.server.HandlerFunction;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebHandler;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;

/**
 * Stands ahead of WebFlux's own handler adapters, and passes each call on to them. It admits the handlers that the annotation's
 * advice cannot, and tells the request what its handler did before the response is shaped to what the caller asked for.
 */
final class HandlerCalls implements HandlerAdapter, DispatchExceptionHandler, Ordered {

    private final SingletonSupplier<HandlerAdapter[]> adapters;
    private final ControllerHooks controllers;

    HandlerCalls(ObjectProvider<HandlerAdapter> all, ControllerHooks controllers) {
        this.adapters = SingletonSupplier.of(() -> all.orderedStream()
                .filter(adapter -> !(adapter instanceof HandlerCalls))
                .toArray(HandlerAdapter[]::new));
        this.controllers = controllers;
    }

    private @Nullable HandlerAdapter adapterFor(Object handler) {
        for (HandlerAdapter adapter : adapters.obtain()) {
            if (adapter.supports(handler)) {
                return adapter;
            }
        }
        return null;
    }

    @Override
    public boolean supports(Object handler) {
        return adapterFor(handler) != null;
    }

    @Override
    public Mono<HandlerResult> handle(ServerWebExchange exchange, Object handler) {
        HandlerAdapter adapter = requireNonNull(adapterFor(handler));
        LimitedExchange limited = LimitedExchange.of(exchange);
        if (limited == null) {
            return adapter.handle(exchange, handler);
        }
        limited.moveTo(exchange);
        limited.caller.onRouted();
        Mono<HandlerResult> call = Relay.mono(
                next -> new Call(next, limited, handler).subscribeTo(() -> adapter.handle(exchange, handler)));
        if (handler instanceof HandlerMethod method) {
            return controllers.prepare(limited, adapter, method, call);
        }
        if (handler instanceof WebHandler) {
            // It writes the response by itself, and has no result.
            onReturn(limited, handler);
        }
        return call;
    }

    private static final class Call extends AsCaller<HandlerResult> {
        private final LimitedExchange limited;
        private final Object handler;
        private boolean hasResult;

        Call(CoreSubscriber<? super HandlerResult> next, LimitedExchange limited, Object handler) {
            super(next, limited.caller);
            this.limited = limited;
            this.handler = handler;
        }

        @Override
        public void onNext(HandlerResult result) {
            hasResult = true;
            super.onNext(observe(limited, handler, result));
        }

        @Override
        public void onComplete() {
            if (!hasResult) {
                onReturn(limited, handler);
            }
            super.onComplete();
        }
    }

    /** Spring's own handlers serve static files, OPTIONS and Actuator. They look at no credential, but a gateway's upstream does. */
    private static boolean isOwn(Object handler) {
        String type = (handler instanceof HandlerMethod method ? method.getBeanType() : handler.getClass()).getName();
        return handler instanceof HandlerFunction<?>
                || !type.startsWith("org.springframework.")
                || type.startsWith("org.springframework.cloud.gateway.");
    }

    private static void onReturn(LimitedExchange limited, Object handler) {
        if (limited.judgesOutcome() && isOwn(handler)) {
            limited.ending.onHandlerRan();
        }
    }

    private static HandlerResult observe(LimitedExchange limited, Object handler, HandlerResult result) {
        boolean ofExceptionHandler = handler instanceof HandlerMethod asked
                && result.getHandler() instanceof HandlerMethod answered
                && !asked.getMethod().equals(answered.getMethod());
        if (!ofExceptionHandler) {
            onReturn(limited, handler);
        }
        DispatchExceptionHandler own = result.getExceptionHandler();
        return watchValue(limited, result).setExceptionHandler((exchange, failure) -> {
            limited.onFailure(failure);
            Mono<HandlerResult> handled = own == null ? Mono.error(failure) : own.handleError(exchange, failure);
            return handled.map(answer -> watchValue(limited, answer)).onErrorResume(limited::refuseOrRethrow);
        });
    }

    private static HandlerResult watchValue(LimitedExchange limited, HandlerResult result) {
        if (!limited.judgesOutcome()) {
            return result;
        }
        Object value = result.getReturnValue();
        boolean isLazy = AppAnswer.isStillToCome(value);
        limited.ending.onResult(isLazy && !(value instanceof Mono<?>) && producesStream(limited.exchange()));
        if (value instanceof Mono<?> later) {
            return new HandlerResult(
                    result.getHandler(),
                    later.doOnNext(limited.ending::onValue),
                    result.getReturnTypeSource(),
                    result.getBindingContext());
        }
        if (!isLazy) {
            limited.ending.onValue(value);
        }
        return result;
    }

    /** A Flux is a stream only in some media types, and otherwise one answer. */
    private static boolean producesStream(ServerWebExchange exchange) {
        Object produced = exchange.getAttribute(HandlerMapping.PRODUCIBLE_MEDIA_TYPES_ATTRIBUTE);
        return Endpoints.hasStreamType(
                produced != null ? produced : exchange.getRequest().getHeaders().getFirst(HttpHeaders.ACCEPT));
    }

    /** Sees what routing has thrown, and what the handler's own exception handlers have left. */
    @Override
    public Mono<HandlerResult> handleError(ServerWebExchange exchange, Throwable failure) {
        LimitedExchange limited = LimitedExchange.of(exchange);
        return limited == null ? Mono.error(failure) : limited.refuseOrRethrow(failure);
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
