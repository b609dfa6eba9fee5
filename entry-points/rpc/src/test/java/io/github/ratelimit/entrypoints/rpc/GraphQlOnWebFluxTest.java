package io.github.ratelimit.entrypoints.rpc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.springframework.boot.test.context.SpringBootTest.WebEnvironment.RANDOM_PORT;

import io.github.ratelimit.reactive.KeyResolver;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.graphql.client.ClientGraphQlResponse;
import org.springframework.graphql.server.support.BearerTokenAuthenticationExtractor;
import org.springframework.graphql.server.webflux.AuthenticationWebSocketInterceptor;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.oauth2.server.resource.authentication.JwtReactiveAuthenticationManager;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.reactive.socket.server.WebSocketService;
import org.springframework.web.reactive.socket.server.support.HandshakeWebSocketService;
import org.springframework.web.reactive.socket.server.upgrade.ReactorNettyRequestUpgradeStrategy;
import reactor.core.publisher.Mono;

@SpringBootTest(
        classes = GraphQlOnWebFluxTest.App.class,
        webEnvironment = RANDOM_PORT,
        properties = "spring.main.web-application-type=reactive")
class GraphQlOnWebFluxTest extends GraphQlContract {

    @Import(GraphQlApp.class)
    static class App {

        /** Tomcat is on the class path too, and would be chosen. */
        @Bean
        NettyReactiveWebServerFactory netty() {
            return new NettyReactiveWebServerFactory();
        }

        @Bean
        WebFluxConfigurer nettyUpgrades() {
            return new WebFluxConfigurer() {
                @Override
                public WebSocketService getWebSocketService() {
                    return new HandshakeWebSocketService(new ReactorNettyRequestUpgradeStrategy());
                }
            };
        }

        @Bean
        AuthenticationWebSocketInterceptor socketSignIn() {
            return new AuthenticationWebSocketInterceptor(
                    new BearerTokenAuthenticationExtractor(),
                    new JwtReactiveAuthenticationManager(token -> Mono.just(Callers.decode(token))));
        }

        /** Answers on another thread, as a database would. */
        @Bean
        KeyResolver tenants() {
            return exchange -> Mono.justOrEmpty(
                            exchange.getRequest().getHeaders().getFirst("X-Tenant"))
                    .delayElement(Duration.ofMillis(1));
        }

        @Bean
        SecurityWebFilterChain security(ServerHttpSecurity http) {
            return http.csrf(csrf -> csrf.disable())
                    .oauth2ResourceServer(
                            server -> server.jwt(jwt -> jwt.jwtDecoder(token -> Mono.just(Callers.decode(token)))))
                    .build();
        }
    }

    @Test
    void oneCallerCannotMakeEveryWorkerWait() throws InterruptedException {
        CompletableFuture<ClientGraphQlResponse> flood =
                CompletableFuture.supplyAsync(() -> query(http(Callers.newAddress()), aliases(300, "veryPatient")));
        clock.awaitWaiters(25);

        assertThat(ask(http(Callers.newAddress()), "plain")).isEqualTo("ok");

        await().until(() -> {
            clock.advance(Duration.ofHours(1));
            return flood.isDone();
        });
        assertThat(flood.join().getErrors()).isNotEmpty();
    }
}
