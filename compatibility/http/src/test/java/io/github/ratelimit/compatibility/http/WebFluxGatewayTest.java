package io.github.ratelimit.compatibility.http;

import io.github.ratelimit.gateway.RateLimitGatewayFilters;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.cloud.gateway.route.builder.RouteLocatorBuilder;
import org.springframework.context.annotation.Bean;

@ExtendWith(NoBlocking.class)
class WebFluxGatewayTest extends GatewayContract {

    WebFluxGatewayTest() {
        super(Stack.NETTY, "webflux", Routes.class);
    }

    static class Routes {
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
