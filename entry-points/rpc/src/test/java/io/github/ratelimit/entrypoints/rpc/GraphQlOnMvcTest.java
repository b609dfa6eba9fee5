package io.github.ratelimit.entrypoints.rpc;

import static io.github.ratelimit.entrypoints.rpc.Callers.newAddress;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.boot.test.context.SpringBootTest.WebEnvironment.RANDOM_PORT;

import io.github.ratelimit.KeyResolver;
import io.github.ratelimit.RateLimited;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.graphql.client.GraphQlClient;
import org.springframework.graphql.data.method.annotation.QueryMapping;
import org.springframework.graphql.data.method.annotation.support.AnnotatedControllerConfigurer;
import org.springframework.graphql.server.support.BearerTokenAuthenticationExtractor;
import org.springframework.graphql.server.webmvc.AuthenticationWebSocketInterceptor;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.oauth2.server.resource.authentication.JwtAuthenticationProvider;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.stereotype.Controller;

@SpringBootTest(classes = GraphQlOnMvcTest.App.class, webEnvironment = RANDOM_PORT)
class GraphQlOnMvcTest extends GraphQlContract {

    private static final CompletableFuture<String> MAY_FINISH = new CompletableFuture<>();

    @Import({GraphQlApp.class, OtherThreads.class})
    static class App {

        @Bean
        SecurityFilterChain security(HttpSecurity http) {
            return http.csrf(csrf -> csrf.disable())
                    .oauth2ResourceServer(server -> server.jwt(jwt -> jwt.decoder(Callers::decode)))
                    .build();
        }

        @Bean
        AuthenticationWebSocketInterceptor socketSignIn() {
            return new AuthenticationWebSocketInterceptor(
                    new BearerTokenAuthenticationExtractor(),
                    new JwtAuthenticationProvider(Callers::decode)::authenticate);
        }

        @Bean
        KeyResolver tenants() {
            return request -> request.getHeader("X-Tenant");
        }

        /** Calls one method as Spring calls them all on virtual threads. */
        @Bean
        AnnotatedControllerConfigurer controllers() {
            AnnotatedControllerConfigurer controllers = new AnnotatedControllerConfigurer();
            controllers.setExecutor(new SimpleAsyncTaskExecutor());
            controllers.setBlockingMethodPredicate(
                    handler -> handler.getMethod().getName().equals("onExecutor"));
            return controllers;
        }
    }

    @Controller
    static class OtherThreads {

        private final GraphQlApp.Service service;

        OtherThreads(GraphQlApp.Service service) {
            this.service = service;
        }

        @QueryMapping
        Callable<String> callable() {
            return service::work;
        }

        @RateLimited(concurrency = 1)
        @QueryMapping
        Callable<String> alone() {
            return MAY_FINISH::get;
        }

        /** Comes last in its query, so the fields before it have been admitted or refused. */
        @QueryMapping
        boolean finish() {
            return MAY_FINISH.complete("ok");
        }

        @RateLimited("1/minute")
        @QueryMapping
        String onExecutor() {
            return "ok";
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"callable", "onExecutor"})
    void findsTheCallerOnAnExecutor(String field) {
        assertOneCallForEachAddress("http", field);
        assertOneCallForEachAddress("socket", field);
    }

    @Test
    void aCallableHoldsItsPlaceUntilItHasRun() {
        GraphQlClient client = http(newAddress());

        assertThat(query(client, aliases(4, "alone") + " finish").getErrors()).hasSize(3);
        assertThat(ask(client, "alone")).isEqualTo("ok");
    }
}
