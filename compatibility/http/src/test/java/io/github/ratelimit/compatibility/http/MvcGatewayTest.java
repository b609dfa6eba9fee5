package io.github.ratelimit.compatibility.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.gateway.RateLimitFilterFunctions;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.cloud.gateway.server.mvc.filter.BeforeFilterFunctions;
import org.springframework.cloud.gateway.server.mvc.handler.GatewayRouterFunctions;
import org.springframework.cloud.gateway.server.mvc.handler.HandlerFunctions;
import org.springframework.context.annotation.Bean;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.ServerResponse;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class MvcGatewayTest extends GatewayContract {

    MvcGatewayTest() {
        super(Stack.TOMCAT, "webmvc", Routes.class);
    }

    @Test
    void behindABreakerThatChangesThreadsARefusalIsNoFailureAndFieldsAreStillMerged() {
        assertThat(gateway.get("/both/loose/breaker", HttpContract.FROM, "192.0.2.9")
                        .header("RateLimit"))
                .contains("\"orders\"", "\"loose\"");
        assertThat(gateway.statuses(2, "/both/loose/breaker", HttpContract.FROM, "192.0.2.9"))
                .containsExactly(200, 429);
    }

    static class Routes {
        @Bean
        @org.springframework.core.annotation.Order(-1)
        RouterFunction<ServerResponse> behindBreaker(@Value("${upstream}") String upstream) {
            return GatewayRouterFunctions.route("breaker")
                    .GET("/both/loose/breaker", HandlerFunctions.http())
                    .before(BeforeFilterFunctions.uri(upstream))
                    .filter((request, next) -> Mono.fromCallable(() -> next.handle(request))
                            .subscribeOn(Schedulers.boundedElastic())
                            .onErrorReturn(ServerResponse.ok().body("fallback"))
                            .block())
                    .filter(RateLimitFilterFunctions.rateLimit("orders"))
                    .build();
        }

        @Bean
        RouterFunction<ServerResponse> inJava(@Value("${upstream}") String upstream) {
            return GatewayRouterFunctions.route("java")
                    .GET("/java/**", HandlerFunctions.http())
                    .before(BeforeFilterFunctions.uri(upstream))
                    .filter(RateLimitFilterFunctions.rateLimit("orders"))
                    .build();
        }
    }
}
