package io.github.ratelimit.internal.graphql;

import graphql.ErrorClassification;
import graphql.GraphQLError;
import graphql.GraphqlErrorBuilder;
import graphql.schema.DataFetchingEnvironment;
import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.internal.adapter.Causes;
import io.github.ratelimit.internal.adapter.RefusalTerms;
import io.github.ratelimit.internal.policy.Micros;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.graphql.data.method.annotation.GraphQlExceptionHandler;
import org.springframework.graphql.execution.DataFetcherExceptionResolver;
import org.springframework.graphql.execution.SubscriptionExceptionResolver;
import org.springframework.web.bind.annotation.ControllerAdvice;
import reactor.core.publisher.Mono;

/**
 * Turns a refusal into the error of a field or of a subscription. Spring asks controller advice first and resolvers after that, so this
 * is the first of each, ahead of any catch-all.
 */
@ControllerAdvice
@Order(Ordered.HIGHEST_PRECEDENCE)
final class RefusalErrors implements DataFetcherExceptionResolver, SubscriptionExceptionResolver {

    @Override
    public Mono<List<GraphQLError>> resolveException(Throwable failure, DataFetchingEnvironment field) {
        return resolve(failure, () -> GraphqlErrorBuilder.newError(field));
    }

    @Override
    public Mono<List<GraphQLError>> resolveException(Throwable failure) {
        return resolve(failure, GraphqlErrorBuilder::newError);
    }

    private static Mono<List<GraphQLError>> resolve(Throwable failure, Supplier<GraphqlErrorBuilder<?>> error) {
        RateLimitExceededException refusal = Causes.refusalIn(failure);
        return refusal == null ? Mono.empty() : Mono.just(List.of(errorOf(refusal, error.get())));
    }

    private static GraphQLError errorOf(RateLimitExceededException refusal, GraphqlErrorBuilder<?> error) {
        String code = RefusalTerms.code(refusal).name();
        Map<String, Object> extensions = new LinkedHashMap<>();
        extensions.put("code", code);
        RefusalTerms.retryAfter(refusal, Micros.SECOND).ifPresent(seconds -> extensions.put("retryAfter", seconds));
        return error.message("%s", refusal.getMessage())
                .errorType(ErrorClassification.errorClassification(code))
                .extensions(extensions)
                .build();
    }

    @GraphQlExceptionHandler
    GraphQLError onRefusal(RateLimitExceededException refusal, GraphqlErrorBuilder<?> error) {
        return errorOf(refusal, error);
    }
}
