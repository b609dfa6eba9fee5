package io.github.ratelimit.compatibility.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.gateway.RateLimitGatewayFilters;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.cloud.gateway.route.builder.RouteLocatorBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

@ExtendWith(NoBlocking.class)
class WebFluxGatewayTest extends GatewayContract {

    WebFluxGatewayTest() {
        super(Stack.NETTY, "webflux", Routes.class);
    }

    @Test
    void aUserWhomAGlobalFilterSignsInIsCounted() {
        assertThat(Stream.of("ann", "ann", "bob")
                        .map(user -> gateway.get("/users/1", "X-User", user).status()))
                .containsExactly(200, 429, 200);
    }

    static class Routes {
        @Bean
        GlobalFilter signIn() {
            return new SignIn();
        }

        static class SignIn implements GlobalFilter, Ordered {
            @Override
            public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
                String user = exchange.getRequest().getHeaders().getFirst("X-User");
                return chain.filter(
                        user == null
                                ? exchange
                                : exchange.mutate()
                                        .principal(Mono.just(() -> user))
                                        .build());
            }

            @Override
            public int getOrder() {
                return -1;
            }
        }

        @Bean
        RouteLocator inJava(RouteLocatorBuilder routes, @Value("${upstream}") String upstream) {
            return routes.routes()
                    .route(
                            "java",
                            route -> route.path("/java/**")
                                    .filters(filters -> filters.filter(RateLimitGatewayFilters.rateLimit("orders")))
                                    .uri(upstream))
                    .build();
        }
    }
}
