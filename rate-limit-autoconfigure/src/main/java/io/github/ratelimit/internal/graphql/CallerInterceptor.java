package io.github.ratelimit.internal.graphql;

import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.adapter.PolicyCache;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.engine.Limiter;
import io.github.ratelimit.internal.engine.PermitRequest;
import io.github.ratelimit.internal.method.Declarations;
import io.github.ratelimit.internal.method.MethodLimits;
import io.github.ratelimit.internal.method.Origin;
import io.github.ratelimit.internal.method.Subscriptions;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.KeyPart;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.graphql.server.WebGraphQlInterceptor;
import org.springframework.graphql.server.WebGraphQlRequest;
import org.springframework.graphql.server.WebGraphQlResponse;
import org.springframework.graphql.server.WebSocketGraphQlRequest;
import reactor.core.publisher.Mono;

/**
 * Puts an operation's caller in its Reactor context. Spring for GraphQL makes that the {@link CurrentCaller} of each thread on which it
 * calls a controller.
 */
abstract class CallerInterceptor implements WebGraphQlInterceptor, Ordered {

    private static Mono<WebGraphQlResponse> next(
            Chain chain, WebGraphQlRequest operation, Caller client, @Nullable ActiveRequest request) {
        Caller caller = new GraphQlCaller(client, operation instanceof WebSocketGraphQlRequest ? null : request);
        return chain.next(operation).contextWrite(context -> context.put(CurrentCaller.CONTEXT_KEY, caller));
    }

    /** Comes first, as another interceptor may leave the request's thread. */
    static final class OnServlets extends CallerInterceptor {

        private final ActiveRequest.Finder requests;
        private final MethodLimits methods;

        OnServlets(ActiveRequest.Finder requests, MethodLimits methods) {
            this.requests = requests;
            this.methods = methods;
        }

        @Override
        public Mono<WebGraphQlResponse> intercept(WebGraphQlRequest operation, Chain chain) {
            if (operation.getAttributes().get(CurrentCaller.CONTEXT_KEY) instanceof Caller atHandshake) {
                return CallerInterceptor.next(chain, operation, atHandshake, null);
            }
            ActiveRequest request = requests.find();
            // Fields run on other threads, and a subscription's may outlast the servlet request.
            return request == null
                    ? chain.next(operation)
                    : CallerInterceptor.next(chain, operation, methods.snapshotOf(request.caller()), request);
        }

        @Override
        public int getOrder() {
            return HIGHEST_PRECEDENCE;
        }
    }

    /** Comes last, as another interceptor may authenticate the user of a WebSocket. */
    static final class OnWebFlux extends CallerInterceptor {

        /** The fields' policies that count by a key resolver. */
        private final PolicyCache<List<PermitRequest>> byResolver;

        OnWebFlux(Engine engine, Declarations declarations) {
            this.byResolver = new PolicyCache<>(
                    engine,
                    limiters -> declarations.policiesOfFields().stream()
                            .map(limiters::get)
                            .filter(limiter ->
                                    limiter != null && limiter.policy().key().has(KeyPart.Source.BEAN))
                            .map(Limiter::request)
                            .toList());
        }

        @Override
        public Mono<WebGraphQlResponse> intercept(WebGraphQlRequest operation, Chain chain) {
            return Mono.deferContextual(context -> {
                ActiveRequest request = context.getOrDefault(ActiveRequest.class, null);
                Mono<WebGraphQlResponse> response = Mono.defer(() -> Mono.fromDirect(Subscriptions.withCaller(
                        new Origin(Caller.NOBODY, null),
                        context,
                        new Object[0],
                        client -> CallerInterceptor.next(chain, operation, client, request))));
                List<PermitRequest> toLoad = byResolver.get();
                // A field reads its key at once, so a resolver must have answered by then.
                return request == null || toLoad.isEmpty()
                        ? response
                        : Mono.fromFuture(request.loadKeys(toLoad), true).then(response);
            });
        }

        @Override
        public int getOrder() {
            return LOWEST_PRECEDENCE;
        }
    }
}
