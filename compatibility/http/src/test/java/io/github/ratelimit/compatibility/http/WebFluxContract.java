package io.github.ratelimit.compatibility.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.reactive.RateLimitContext;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** What WebFlux adds to the rules of HTTP. It runs on each store, and nothing may block an event loop. */
@ExtendWith(NoBlocking.class)
abstract class WebFluxContract extends HttpContract {

    abstract String store();

    @Override
    App start() {
        return new App(Stack.NETTY, "shop", store(), Shop.class, Reactive.class);
    }

    @RestController
    static class Reactive {
        @Autowired
        Shop.Stock stock;

        @GetMapping("/reactive/usage")
        Mono<String> usage(RateLimitContext limits) {
            return limits.usage("basic").map(usage -> "used " + usage.get(0).used());
        }

        @GetMapping("/reactive/reset")
        Mono<Void> reset(RateLimitContext limits) {
            return limits.reset("basic");
        }

        @GetMapping("/service/both")
        Mono<String> both() {
            return Mono.zipDelayError(stock.later(), stock.later(), stock.later())
                    .thenReturn("ok");
        }

        @Bean
        WebFilter rewrite() {
            return (exchange, chain) -> {
                String path = exchange.getRequest().getPath().value();
                return chain.filter(
                        path.startsWith("/old/")
                                ? exchange.mutate()
                                        .request(request -> request.path(path.substring(4)))
                                        .build()
                                : exchange);
            };
        }

        @GetMapping("/waits/thread")
        String thread() {
            return String.valueOf(Schedulers.isInNonBlockingThread());
        }

        @Bean
        RouterFunction<ServerResponse> functional() {
            return RouterFunctions.route()
                    .GET(
                            "/rejections/functional",
                            request -> ServerResponse.status(401).bodyValue("no"))
                    .build();
        }
    }

    @Test
    void theReactiveContextReadsAndResetsAnyPolicy() {
        get("/basic/open");
        assertThat(get("/reactive/usage").body()).isEqualTo("used 1");
        get("/reactive/reset");
        assertThat(get("/reactive/usage").body()).isEqualTo("used 0");
    }

    @Test
    void aRequestGoesOnInItsEventLoopAfterAWait() throws InterruptedException {
        assertThat(get("/waits/thread").body()).isEqualTo("true");
        CompletableFuture<App.Reply> waiting = send("GET", "/waits/thread", "");
        app.clock.awaitWaiters(1);
        app.clock.advance(Duration.ofMinutes(1));
        assertThat(waiting.join().body()).isEqualTo("true");
    }

    @Test
    void aCallerWhoHangsUpWhileWaitingGivesItsTurnBack() throws IOException, InterruptedException {
        get("/waits/open");
        try (Socket waiting = app.open("/waits/open", address)) {
            app.clock.awaitWaiters(1);
            assertThat(get("/waits/open").status()).isEqualTo(429);
        }
        assertUsed("waits", 1);
        App.eventually(() -> assertThat(app.bean(MeterRegistry.class)
                        .get("ratelimit.waiting")
                        .gauge()
                        .value())
                .isZero());
    }

    @Test
    void hangingUpFreesThePlaceAndKeepsTheCharge() throws IOException, InterruptedException {
        try (Socket place = app.open("/places/hold", address)) {
            try (Socket charge = app.open("/rejections/hold", address)) {
                app.bean(Shop.class).held().take();
                app.bean(Shop.class).held().take();
            }
        }
        assertUsed("places", 0);
        assertUsed("rejections", 1);
    }

    @Test
    void aPathThatAFilterHasRewrittenMeetsItsPolicy() {
        assertThat(statuses(3, "/old/basic/open")).containsExactly(200, 200, 429);
    }

    @Test
    void refusalsThatReactorHasJoinedAreA429() {
        assertThat(get("/service/both").status()).isEqualTo(429);
    }

    @Test
    void aFunctionalEndpointsStatusIsItsOutcome() {
        get("/rejections/functional");
        get("/rejections/open");
        assertUsed("rejections", 1);
    }

    @Test
    void aDecoyInTheQueryDoesNotHideAFormsField() {
        App.Reply reply = send(
                        "POST",
                        "/param/bind?name=decoy",
                        "name=victim",
                        "Content-Type",
                        "application/x-www-form-urlencoded")
                .join();
        assertThat(reply.status()).isEqualTo(400);
        String upload = "--b\r\nContent-Disposition: form-data; name=\"name\"\r\n\r\nvictim\r\n--b--\r\n";
        assertThat(post("/param/bind?name=decoy", "multipart/form-data; boundary=b", upload)
                        .status())
                .isEqualTo(400);
    }

    @Test
    void aFormThatIsTooLargeIsCountedByItsAddress() {
        assertThat(post("/param/bind", "application/x-www-form-urlencoded", "name=" + "x".repeat(300_000))
                        .status())
                .isNotIn(200, 429);
        assertThat(get("/param/open").status()).isEqualTo(429);
    }
}
