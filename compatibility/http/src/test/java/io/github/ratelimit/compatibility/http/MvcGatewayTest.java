package io.github.ratelimit.compatibility.http;

import io.github.ratelimit.gateway.RateLimitFilterFunctions;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.cloud.gateway.server.mvc.filter.BeforeFilterFunctions;
import org.springframework.cloud.gateway.server.mvc.handler.GatewayRouterFunctions;
import org.springframework.cloud.gateway.server.mvc.handler.HandlerFunctions;
import org.springframework.context.annotation.Bean;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.ServerResponse;

class MvcGatewayTest extends GatewayContract {

    MvcGatewayTest() {
        super(Stack.TOMCAT, "webmvc", Routes.class);
    }

    static class Routes {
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
