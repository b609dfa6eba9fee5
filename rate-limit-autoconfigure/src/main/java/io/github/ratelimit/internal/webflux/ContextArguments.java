package io.github.ratelimit.internal.webflux;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.Usage;
import io.github.ratelimit.internal.adapter.BlockingWaiter;
import io.github.ratelimit.internal.engine.Stage;
import io.github.ratelimit.reactive.RateLimitContext;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.util.Assert;
import org.springframework.web.reactive.BindingContext;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.reactive.result.method.HandlerMethodArgumentResolver;
import org.springframework.web.reactive.result.method.annotation.ArgumentResolverConfigurer;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Supplies both kinds of {@code RateLimitContext} to controller methods. They do nothing while rate limiting is disabled. */
final class ContextArguments implements HandlerMethodArgumentResolver, WebFluxConfigurer {

    @Override
    public void configureArgumentResolvers(ArgumentResolverConfigurer configurer) {
        configurer.addCustomResolver(this);
    }

    @Override
    public boolean supportsParameter(MethodParameter parameter) {
        return parameter.getParameterType() == RateLimitContext.class
                || parameter.getParameterType() == io.github.ratelimit.RateLimitContext.class;
    }

    @Override
    public Mono<Object> resolveArgument(MethodParameter parameter, BindingContext binding, ServerWebExchange exchange) {
        Reactive limits = new Reactive(LimitedExchange.of(exchange));
        return Mono.just(parameter.getParameterType() == RateLimitContext.class ? limits : new Plain(limits));
    }

    private record Reactive(@Nullable LimitedExchange limited) implements RateLimitContext {
        @Override
        public void settle(String policy, long realCost) {
            if (limited != null) {
                limited.scope.lease.settle(policy, realCost);
            }
        }

        @Override
        public Mono<List<Usage>> usage(String policy) {
            return limited == null
                    ? Mono.just(List.of())
                    : ask(limited, policy, () -> limited.scope.usage(policy, limited.caller));
        }

        @Override
        public Mono<Void> reset(String policy) {
            return limited == null
                    ? Mono.empty()
                    : ask(limited, policy, () -> limited.scope.reset(policy, limited.caller));
        }

        private static <T> Mono<T> ask(
                LimitedExchange limited, String policy, Supplier<CompletableFuture<T>> question) {
            return Mono.fromFuture(
                    () -> limited.withKeysLoaded(
                            Stage.METHOD,
                            List.of(limited.web.rules.engine.limiter(policy).request()),
                            // The application goes on in its own thread, and not in the store's.
                            () -> limited.waiter.then(question.get(), CompletableFuture::completedFuture)),
                    true);
        }
    }

    /** For a handler that returns a plain value. On an event loop it cannot wait for a shared store. */
    private record Plain(Reactive limits) implements io.github.ratelimit.RateLimitContext {
        @Override
        public void settle(String policy, long realCost) {
            limits.settle(policy, realCost);
        }

        @Override
        public List<Usage> usage(String policy) {
            LimitedExchange limited = limits.limited();
            if (limited == null || !Schedulers.isInNonBlockingThread()) {
                return requireNonNull(limits.usage(policy).block());
            }
            List<Usage> asOfDecision = limited.scope.lease.limitsUnder(policy);
            // Whatever the store, so that a test in memory fails where production would.
            Assert.state(
                    asOfDecision != null
                            || limited.scope.isExempt()
                            || !limited.web
                                    .rules
                                    .engine
                                    .limiter(policy)
                                    .policy()
                                    .enabled(),
                    () -> "The policy '" + policy
                            + "' has not counted this request, and reading its usage would block the event loop."
                            + " Take an io.github.ratelimit.reactive.RateLimitContext instead.");
            return requireNonNullElse(asOfDecision, List.of());
        }

        @Override
        @SuppressWarnings(
                "FutureReturnValueIgnored") // The store has the reset in its queue ahead of the caller's next request.
        public void reset(String policy) {
            CompletableFuture<@Nullable Void> reset = limits.reset(policy).toFuture();
            if (reset.isDone() || !Schedulers.isInNonBlockingThread()) {
                BlockingWaiter.await(reset);
            }
        }
    }
}
