package io.github.ratelimit.internal.webflux;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.internal.engine.PermitRequest;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.web.reactive.BindingContext;
import org.springframework.web.reactive.result.method.HandlerMethodArgumentResolver;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Has WebFlux's own resolvers find a handler's arguments, and holds the last one back until the handler is admitted. */
final class HandlerArguments implements HandlerMethodArgumentResolver {
    private static final String AWAITED = HandlerArguments.class.getName();

    /** The arguments of a call that is not admitted yet. */
    private static final class Awaited {
        private final @Nullable Object[] values;
        private final AtomicInteger missing;
        private final Function<@Nullable Object[], List<PermitRequest>> permits;

        Awaited(int count, Function<@Nullable Object[], List<PermitRequest>> permits) {
            this.values = new Object[count];
            this.missing = new AtomicInteger(count);
            this.permits = permits;
        }

        Mono<Object> add(LimitedExchange limited, int index, @Nullable Object value) {
            values[index] = value;
            return missing.decrementAndGet() > 0
                    ? Mono.justOrEmpty(value)
                    : limited.admitOrFail(permits.apply(values)).then(Mono.justOrEmpty(value));
        }
    }

    private final List<HandlerMethodArgumentResolver> resolvers;
    private final Map<MethodParameter, HandlerMethodArgumentResolver> byParameter = new ConcurrentHashMap<>();

    HandlerArguments(List<HandlerMethodArgumentResolver> resolvers) {
        this.resolvers = resolvers;
    }

    /** Has the request admitted once so many arguments are there. A request that fails on one of them is not counted. */
    static void admitWithLast(
            ServerWebExchange exchange, int count, Function<@Nullable Object[], List<PermitRequest>> permits) {
        exchange.getAttributes().put(AWAITED, new Awaited(count, permits));
    }

    private @Nullable HandlerMethodArgumentResolver resolverOf(MethodParameter parameter) {
        return byParameter.computeIfAbsent(
                parameter,
                first -> resolvers.stream()
                        .filter(each -> each.supportsParameter(parameter))
                        .findFirst()
                        .orElse(null));
    }

    @Override
    public boolean supportsParameter(MethodParameter parameter) {
        return resolverOf(parameter) != null;
    }

    @Override
    public Mono<Object> resolveArgument(MethodParameter parameter, BindingContext binding, ServerWebExchange exchange) {
        Mono<Object> argument = requireNonNull(resolverOf(parameter)).resolveArgument(parameter, binding, exchange);
        LimitedExchange limited = LimitedExchange.of(exchange);
        if (limited == null) {
            return argument;
        }
        Awaited awaited = exchange.getAttribute(AWAITED);
        if (awaited != null) {
            argument = argument.singleOptional()
                    .flatMap(value -> awaited.add(limited, parameter.getParameterIndex(), value.orElse(null)));
        }
        // WebFlux calls the handler in the thread that brings its last argument.
        return AsCaller.around(argument, limited.caller);
    }
}
