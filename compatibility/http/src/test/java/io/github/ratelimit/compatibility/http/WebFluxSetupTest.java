package io.github.ratelimit.compatibility.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import io.github.ratelimit.Client;
import io.github.ratelimit.ClientResolver;
import io.github.ratelimit.RateLimited;
import io.github.ratelimit.reactive.RateLimitContext;
import io.github.ratelimit.reactive.RefusalHandler;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.task.support.TaskExecutorAdapter;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.config.BlockingExecutionConfigurer;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** WebFlux applications that are each set up in their own way. */
@ExtendWith({NoBlocking.class, OutputCaptureExtension.class})
class WebFluxSetupTest {
    private static final String FROM = HttpContract.FROM;
    private static final String ONE_A_MINUTE = """
        rate-limit.policies.api.paths=/api/**
        rate-limit.policies.api.limit=1/minute
        """;

    private static App start(String settings, Class<?>... beans) {
        return new App(Stack.NETTY, "none", settings, beans);
    }

    @RestController
    @Import(Shop.Stock.class)
    static class Handlers {
        final Sinks.One<String> answer = Sinks.one();

        @Autowired
        Shop.Stock stock;

        @GetMapping("/api/open")
        String open(RateLimitContext limits) {
            limits.settle("api", 1);
            return "ok";
        }

        @GetMapping("/hold")
        Mono<String> hold() {
            return answer.asMono();
        }

        @GetMapping("/stock/later")
        Mono<String> stockLater() {
            return Mono.delay(Duration.ZERO)
                    .publishOn(Schedulers.boundedElastic())
                    .map(tick -> stock.now());
        }

        @GetMapping("/api/block")
        String block() {
            return answer.asMono().block();
        }

        @GetMapping("/stock")
        String stock(@RequestParam(required = false) String any) {
            return stock.now();
        }
    }

    @ParameterizedTest
    @CsvSource({"NETTY, native", "NETTY, framework", "WEBFLUX_ON_TOMCAT, native", "WEBFLUX_ON_TOMCAT, framework"})
    void whereSpringBootAppliesForwardingHeadersTheCallerStillCannotChooseItsAddress(Stack stack, String strategy) {
        try (App app =
                new App(stack, "none", ONE_A_MINUTE + "server.forward-headers-strategy=" + strategy, Handlers.class)) {
            assertThat(Stream.of("1.1.1.1, 192.0.2.1", "2.2.2.2, 192.0.2.1", "1.1.1.1, 192.0.2.2")
                            .map(hops -> app.get("/api/open", FROM, hops).status()))
                    .containsExactly(200, 429, 200);
            assertThat(app.get("/api/open", FROM, "192.0.2.1", "Forwarded", "for=3.3.3.3")
                            .status())
                    .isEqualTo(429);
        }
    }

    @Test
    void pathsAreInsideTheBasePathAndTheManagementPortIsLeftAlone(CapturedOutput log) {
        String settings = """
            spring.webflux.base-path=/shop
            management.server.port=0
            management.server.address=127.0.0.1
            rate-limit.policies.all.paths=/api/**,/actuator/**
            rate-limit.policies.all.limit=1/minute
            rate-limit.policies.api.paths=/apy/**
            rate-limit.policies.api.limit=1/minute
            """;
        try (App app = start(settings, Handlers.class)) {
            assertThat(app.get("/shop/api/open", FROM, "192.0.2.1").status()).isEqualTo(200);
            assertThat(app.get("/shop/api/open", FROM, "192.0.2.2").status())
                    .as("from a peer that is no proxy")
                    .isEqualTo(429);
            String management =
                    "http://127.0.0.1:" + app.context.getEnvironment().getProperty("local.management.port");
            assertThat(app.statuses(2, management + "/actuator")).containsOnly(200);
            assertThat(log)
                    .contains("limits /apy/**, where the application has no route")
                    .doesNotContain("limits /api/**");
        }
        assertThatThrownBy(() -> start(ONE_A_MINUTE + "spring.webflux.base-path=/api", Shop.OwnHandler.class))
                .hasMessageContaining("repeats the context path /api");
    }

    static class OwnBeans {
        @Bean
        RefusalHandler refusals() {
            return (exchange, refusal) -> exchange.getResponse()
                    .writeWith(Mono.just(exchange.getResponse().bufferFactory().wrap("own".getBytes(UTF_8))));
        }

        @Bean
        io.github.ratelimit.RefusalHandler forServlets() {
            return (request, response, refusal) -> {};
        }

        @Bean
        ClientResolver clients() {
            return identity -> {
                LockSupport.parkNanos(1);
                return Client.named("acme").withLimit("api", "2/minute");
            };
        }
    }

    @Test
    void aBlockingClientResolverRunsOffTheEventLoopAndTheAppMayWriteTheBody(CapturedOutput log) {
        try (App app = start(ONE_A_MINUTE + "rate-limit.policies.api.key=client", Handlers.class, OwnBeans.class)) {
            assertThat(app.statuses(2, "/api/open", "X-API-Key", "any")).containsOnly(200);
            App.Reply refused = app.get("/api/open", "X-API-Key", "any");
            assertThat(refused.status()).isEqualTo(429);
            assertThat(refused.body()).isEqualTo("own");
            assertThat(log).contains("The RefusalHandler 'forServlets' has no effect");
        }
    }

    static class BlockingHandlers implements WebFluxConfigurer {
        @Override
        public void configureBlockingExecution(BlockingExecutionConfigurer configurer) {
            configurer.setExecutor(
                    new TaskExecutorAdapter(task -> Schedulers.boundedElastic().schedule(task)));
        }
    }

    @Test
    void aHandlerOnAnExecutorPassesItsCallerOn() {
        try (App app = start(
                "rate-limit.trusted-proxies=127.0.0.1\nspring.reactor.context-propagation=limited",
                Handlers.class,
                BlockingHandlers.class)) {
            assertThat(app.statuses(2, "/stock", FROM, "192.0.2.1")).containsExactly(200, 429);
            assertThat(app.get("/stock", FROM, "192.0.2.2").status()).isEqualTo(200);
        }
    }

    @Test
    void hangingUpFreesNoPlaceWhileABlockingHandlerIsStillAtWork() throws IOException {
        try (App app = start(
                "rate-limit.policies.api.paths=/api/**\nrate-limit.policies.api.concurrency=1",
                Handlers.class,
                BlockingHandlers.class,
                Cancellations.class)) {
            Sinks.One<String> answer = app.bean(Handlers.class).answer;
            try (Socket caller = app.open("/api/block", "192.0.2.1")) {
                App.eventually(() -> assertThat(answer.currentSubscriberCount()).isOne());
            }
            app.bean(Cancellations.class).seen.join();
            assertThat(app.get("/api/open").status()).isEqualTo(429);
            answer.tryEmitValue("done").orThrow();
            App.eventually(() -> assertThat(app.get("/api/open").status()).isEqualTo(200));
        }
    }

    static class Cancellations implements WebFilter {
        final CompletableFuture<Void> seen = new CompletableFuture<>();

        @Override
        public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
            return chain.filter(exchange).doOnCancel(() -> seen.complete(null));
        }
    }

    @Test
    void aBlockingServiceOnAnotherSchedulerKnowsItsCaller() {
        try (App app = start("rate-limit.trusted-proxies=127.0.0.1", Handlers.class)) {
            assertThat(app.statuses(2, "/stock/later", FROM, "192.0.2.1")).containsExactly(200, 429);
            assertThat(app.get("/stock/later", FROM, "192.0.2.2").status()).isEqualTo(200);
        }
    }

    @Test
    void theGateShedsAndACallerWhoHangsUpLeavesIt() throws IOException {
        try (App app = start(ONE_A_MINUTE + "rate-limit.overload.max-concurrency=1", Handlers.class)) {
            try (Socket inside = app.open("/hold", "192.0.2.1")) {
                App.eventually(() -> assertThat(app.bean(Handlers.class).answer.currentSubscriberCount())
                        .isOne());
                App.Reply shed = app.get("/api/open");
                assertThat(shed.status()).isEqualTo(503);
                assertThat(shed.header("RateLimit")).isNull();
            }
            App.eventually(() -> assertThat(app.get("/api/open").status()).isEqualTo(200));
        }
    }

    @Test
    void waitingRequestsHoldNoThreadAndOnlyAMaxWaitingThatIsSetBoundsThem() throws InterruptedException {
        String settings =
                "rate-limit.policies.api.paths=/api/**\nrate-limit.policies.api.algorithm=token-bucket\nrate-limit.policies.api.burst=1\nrate-limit.policies.api.max-wait=1h\nrate-limit.policies.api.limit=10/minute\n";
        try (App app = start(settings, Handlers.class)) {
            app.get("/api/open");
            List<CompletableFuture<App.Reply>> waiting = IntStream.range(0, 300)
                    .mapToObj(i -> app.send("GET", "/api/open", ""))
                    .toList();
            app.clock.awaitWaiters(300);
            assertThat(Thread.getAllStackTraces().keySet())
                    .filteredOn(thread -> thread.getName().matches("(rate-limit|boundedElastic|reactor-http).*"))
                    .hasSizeLessThan(100);
            app.clock.advance(Duration.ofHours(1));
            assertThat(waiting).allMatch(reply -> reply.join().status() == 200);
        }
        try (App app = start(settings + "rate-limit.max-waiting=2", Handlers.class)) {
            app.get("/api/open");
            CompletableFuture<App.Reply> waiting = app.send("GET", "/api/open", "");
            app.clock.awaitWaiters(1);
            assertThat(app.get("/api/open").status()).isEqualTo(429);
            assertThat(waiting).isNotDone();
        }
    }

    @RestController
    static class KeyedByMono {
        @RateLimited(value = "1/minute", key = "#login.name")
        @PostMapping("/login")
        void login(@RequestBody Mono<Shop.Login> login) {}
    }

    @Test
    void anExpressionOnAMonoStopsStartUp() {
        assertThatThrownBy(() -> start("", KeyedByMono.class)).hasMessageContaining("without Mono or Flux");
    }

    @Test
    void pathsAndAnnotationsHoldUnderLazyInitialisation() {
        try (App app =
                start(ONE_A_MINUTE + "spring.main.lazy-initialization=true", Handlers.class, Shop.OwnHandler.class)) {
            for (String path : List.of("/api/open", "/own/plain", "/own/argument", "/own/mono")) {
                assertThat(app.statuses(2, path)).as(path).containsExactly(200, 429);
            }
        }
        // Spring Boot makes its lazy beans on the event loop.
        NoBlocking.BLOCKED.clear();
    }

    @Test
    void whileDisabledAHandlerStillGetsItsContext() {
        try (App app = start(ONE_A_MINUTE + "rate-limit.enabled=false", Handlers.class)) {
            assertThat(app.statuses(2, "/api/open")).containsOnly(200);
        }
    }

    @Test
    void theApiDocumentHasTheLimitsOfPathsAndAnnotations() {
        try (App app = start(
                ONE_A_MINUTE
                        + "springdoc.api-docs.enabled=true\nspringdoc.enable-hateoas=false\nspringdoc.enable-data-rest=false",
                Handlers.class,
                Shop.OwnHandler.class)) {
            DocumentContext document = JsonPath.parse(app.get("/v3/api-docs").body());
            assertThat(document.<Map<String, Object>>read("$.paths./api/open.get.responses"))
                    .containsKey("429");
            assertThat(document.<Map<String, Object>>read("$.paths./own/mono.get.responses"))
                    .containsKey("429");
            assertThat(document.<Map<String, Object>>read("$.paths./hold.get.responses"))
                    .doesNotContainKey("429");
        }
        // springdoc reads files on the event loop.
        NoBlocking.BLOCKED.removeIf(blocked -> Stream.of(blocked.getStackTrace())
                .anyMatch(frame -> frame.getClassName().startsWith("org.springdoc.")));
    }
}
