package io.github.ratelimit.entrypoints.ai;

import static io.github.ratelimit.entrypoints.ai.OpenAiServer.USAGE;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.RateLimiter;
import io.modelcontextprotocol.common.McpTransportContext;
import io.modelcontextprotocol.json.McpJsonDefaults;
import io.modelcontextprotocol.server.McpStatelessServerHandler;
import io.modelcontextprotocol.spec.McpSchema;
import io.modelcontextprotocol.spec.McpStatelessServerTransport;
import java.io.IOException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.userdetails.ReactiveUserDetailsService;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.test.context.TestPropertySource;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;

/** The same app on WebFlux. Its MCP server is synchronous, and so runs each tool on a scheduler. */
@TestPropertySource(
        properties = {
            "spring.main.web-application-type=reactive",
            "spring.ai.mcp.server.protocol=stateless",
            "spring.autoconfigure.exclude=org.springframework.ai.mcp.server.webmvc.autoconfigure.McpServerStatelessWebMvcAutoConfiguration"
        })
@Import({WebFluxTest.Beans.class, WebFluxTest.Transport.class})
class WebFluxTest extends McpTest {

    /** Passes each message to the server within the request's own Reactor chain. */
    @RestController
    static class Transport implements McpStatelessServerTransport {

        private McpStatelessServerHandler server;

        @PostMapping(path = "/mcp", produces = MediaType.APPLICATION_JSON_VALUE)
        Mono<ResponseEntity<String>> receive(@RequestBody String json) throws IOException {
            if (McpSchema.deserializeJsonRpcMessage(McpJsonDefaults.getMapper(), json)
                    instanceof McpSchema.JSONRPCRequest request) {
                return server.handleRequest(McpTransportContext.EMPTY, request)
                        .flatMap(answer -> Mono.fromCallable(
                                () -> McpJsonDefaults.getMapper().writeValueAsString(answer)))
                        .map(ResponseEntity::ok);
            }
            return Mono.just(ResponseEntity.accepted().build());
        }

        @Override
        public void setMcpHandler(McpStatelessServerHandler server) {
            this.server = server;
        }

        @Override
        public Mono<Void> closeGracefully() {
            return Mono.empty();
        }
    }

    static class Beans {

        @Bean
        NettyReactiveWebServerFactory netty() {
            return new NettyReactiveWebServerFactory();
        }

        @Bean
        SecurityWebFilterChain reactiveSecurity(ServerHttpSecurity http) {
            return http.csrf(csrf -> csrf.disable())
                    .httpBasic(Customizer.withDefaults())
                    .build();
        }

        @Bean
        ReactiveUserDetailsService reactiveUsers(UserDetailsService users) {
            return name -> Mono.just(users.loadUserByUsername(name));
        }
    }

    @Autowired
    RateLimiter limiter;

    /** The servlet apps in this JVM must do without it. */
    @AfterAll
    static void endAutomaticPropagation() {
        Hooks.disableAutomaticContextPropagation();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/stream", "/call-on-another-thread"})
    void aChatAndItsToolsCountTheRequestsUser(String path) throws Exception {
        assertThat(get("ann", path + "?say=tool").body()).contains("Sunny");
        assertThat(get("ann", path + "?say=tool").body()).contains("Try again in 1 hour.");
        assertThat(get("bob", path + "?say=tool").body()).contains("Sunny");
        assertThat(limiter.usage("tokens", "ann").get(0).used()).isEqualTo(4 * USAGE);
        limiter.tryAcquire("tokens", "bob", 800);
        assertThat(get("bob", path + "?say=hi").statusCode()).isEqualTo(429);
    }
}
