package io.github.ratelimit.entrypoints.rpc;

import graphql.GraphQLError;
import graphql.schema.DataFetchingEnvironment;
import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.RateLimited;
import io.github.ratelimit.test.TestRateLimitClock;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.graphql.data.method.annotation.Argument;
import org.springframework.graphql.data.method.annotation.BatchMapping;
import org.springframework.graphql.data.method.annotation.GraphQlExceptionHandler;
import org.springframework.graphql.data.method.annotation.QueryMapping;
import org.springframework.graphql.data.method.annotation.SubscriptionMapping;
import org.springframework.graphql.execution.BatchLoaderRegistry;
import org.springframework.graphql.server.WebGraphQlInterceptor;
import org.springframework.security.authentication.BadCredentialsException;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextImpl;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ResponseBody;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The GraphQL app that runs on both web stacks. */
@EnableAutoConfiguration
@Import({
    GraphQlApp.Fields.class,
    GraphQlApp.Guarded.class,
    GraphQlApp.OwnHandler.class,
    GraphQlApp.Service.class,
    GraphQlApp.CatchAll.class
})
class GraphQlApp {

    record Book(int id) {}

    @Bean
    TestRateLimitClock clock() {
        return new TestRateLimitClock();
    }

    @Bean
    WebGraphQlInterceptor apiKeys() {
        return (request, chain) -> chain.next(request)
                .contextWrite(context ->
                        context.put("key", String.valueOf(request.getHeaders().getFirst("X-API-Key"))));
    }

    /** Signs a user in after the HTTP filters, where each web stack looks for one. */
    @Bean
    WebGraphQlInterceptor lateSignIn() {
        return (request, chain) -> {
            String member = request.getHeaders().getFirst("X-Member");
            if (member == null) {
                return chain.next(request);
            }
            Authentication user = UsernamePasswordAuthenticationToken.authenticated(member, null, List.of());
            return chain.next(request)
                    .contextWrite(ReactiveSecurityContextHolder.withAuthentication(user)
                            .put(SecurityContext.class.getName(), new SecurityContextImpl(user)));
        };
    }

    static class Service {
        @RateLimited(value = "1/minute", key = "ip")
        String work() {
            return "ok";
        }
    }

    @Controller
    static class Fields {

        private final Service service;

        Fields(Service service, BatchLoaderRegistry loaders) {
            this.service = service;
            loaders.<String, String>forName("echo").registerBatchLoader((keys, batch) -> Flux.fromIterable(keys));
        }

        @QueryMapping
        String free() {
            return "ok";
        }

        @RateLimited("2/minute")
        @QueryMapping
        String plain() {
            return "ok";
        }

        @RateLimited("1/minute")
        @QueryMapping
        Mono<String> mono() {
            return Mono.just("ok");
        }

        @RateLimited("1/minute")
        @QueryMapping
        CompletableFuture<String> future() {
            return CompletableFuture.supplyAsync(() -> "ok");
        }

        @QueryMapping
        String viaService() {
            try {
                return service.work();
            } catch (RuntimeException e) {
                throw new IllegalStateException("wrapped", e);
            }
        }

        @RateLimited(value = "1/minute", key = "user")
        @QueryMapping
        String byUser() {
            return "ok";
        }

        @RateLimited(value = "1/minute", key = "claim:org")
        @QueryMapping
        String byClaim() {
            return "ok";
        }

        @RateLimited(value = "1/minute", key = "header:X-Tenant")
        @QueryMapping
        String byHeader() {
            return "ok";
        }

        @RateLimited(value = "1/minute", key = "bean:tenants")
        @QueryMapping
        String byResolver() {
            return "ok";
        }

        @RateLimited(value = "1/minute", key = "#account")
        @QueryMapping
        String byArgument(@Argument String account) {
            return "ok";
        }

        @RateLimited(policy = "by-key")
        @QueryMapping
        String byKey(DataFetchingEnvironment field) {
            if (!field.getGraphQlContext().<String>get("key").startsWith("real")) {
                throw new BadCredentialsException("unknown key");
            }
            return "ok";
        }

        @RateLimited(policy = "by-key")
        @QueryMapping
        String anyKey() {
            return "ok";
        }

        @RateLimited(policy = "by-endpoint")
        @QueryMapping
        String endpointOne() {
            return "ok";
        }

        @RateLimited(policy = "by-endpoint")
        @QueryMapping
        String endpointTwo() {
            return "ok";
        }

        @RateLimited(policy = "shared")
        @QueryMapping
        String shared() {
            return "ok";
        }

        @GetMapping("/shared")
        @ResponseBody
        String sharedOverHttp() {
            return "ok";
        }

        @RateLimited(policy = "whole-api")
        @QueryMapping
        String underPath() {
            return "ok";
        }

        @RateLimited(policy = "whole-api", cost = "5")
        @QueryMapping
        String dearUnderPath() {
            return "ok";
        }

        @RateLimited(policy = "members")
        @QueryMapping
        String forMembers() {
            return "ok";
        }

        @RateLimited(value = "1/minute", maxWait = "2m")
        @QueryMapping
        String patient() {
            return "ok";
        }

        @RateLimited(value = "1/minute", maxWait = "2m")
        @QueryMapping
        Mono<String> loaded(DataFetchingEnvironment field) {
            return Mono.fromFuture(
                    () -> field.<String, String>getDataLoader("echo").load("ok"));
        }

        @RateLimited(value = "10/minute", maxWait = "1h")
        @QueryMapping
        String veryPatient() {
            return "ok";
        }

        @QueryMapping
        String broken() {
            throw new IllegalStateException("broken");
        }

        @QueryMapping
        List<Book> books(@Argument int count) {
            return IntStream.range(0, count).mapToObj(Book::new).toList();
        }

        @RateLimited("5/minute")
        @BatchMapping
        List<String> author(List<Book> books) {
            return books.stream().map(book -> "ok").toList();
        }

        @RateLimited("1/minute")
        @SubscriptionMapping
        Flux<Integer> ticks() {
            return Flux.range(1, 3);
        }

        @RateLimited(concurrency = 1)
        @SubscriptionMapping
        Flux<Integer> endless() {
            return Flux.just(1).concatWith(Flux.never());
        }
    }

    @Controller
    @RateLimited("1/minute")
    static class Guarded {

        @QueryMapping
        String guarded() {
            return "ok";
        }

        @GraphQlExceptionHandler
        GraphQLError onAnything(Exception failure) {
            return GraphQLError.newError().message("swallowed").build();
        }
    }

    @Controller
    static class OwnHandler {

        @RateLimited("1/minute")
        @QueryMapping
        String ownHandler() {
            return "ok";
        }

        @GraphQlExceptionHandler
        GraphQLError onRefusal(RateLimitExceededException refusal) {
            return GraphQLError.newError().message("our own words").build();
        }
    }

    @ControllerAdvice
    static class CatchAll {

        @GraphQlExceptionHandler
        GraphQLError onAnything(Exception failure) {
            return GraphQLError.newError().message("caught").build();
        }
    }
}
