package io.github.ratelimit.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.testing.Eventually;
import io.github.ratelimit.testing.ManualClock;
import io.github.ratelimit.testing.TestApp;
import java.io.ByteArrayInputStream;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.io.InputStreamResource;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.reactive.function.BodyInserter;
import org.springframework.web.reactive.function.BodyInserters;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.ConnectionProvider;

/** What the filter does beyond the rules that it shares with the interceptor. The client has one connection, so a leak would hang it. */
class ExchangeFilterTest {

    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final ManualClock clock = new ManualClock();
    private final RateLimitExchangeFilter filter =
            RateLimitExchangeFilter.builder().clock(clock).build();
    private final List<String> received = new CopyOnWriteArrayList<>();
    private final AtomicBoolean refused = new AtomicBoolean();
    private final ConnectionProvider connection = ConnectionProvider.create("one", 1);

    /** Refuses the first request. Under /early it does not read that request's body, and under /endless its own never ends. */
    private final DisposableServer server = HttpServer.create()
            .host("127.0.0.1")
            .handle((request, response) -> {
                Mono<Void> read = request.receive()
                        .aggregate()
                        .asString()
                        .defaultIfEmpty("")
                        .doOnNext(body -> received.add(request.requestHeaders().get("Content-Type") + " " + body))
                        .then();
                if (refused.getAndSet(true)) {
                    return read.then(response.send());
                }
                Flux<String> text = Flux.just("Slow down.")
                        .concatWith(request.uri().equals("/endless") ? Mono.never() : Mono.empty());
                return (request.uri().equals("/early") ? Mono.<Void>empty() : read)
                        .then(response.status(429)
                                .header("Retry-After", "3")
                                .sendString(text)
                                .then());
            })
            .bindNow();

    private final WebClient client = WebClient.builder()
            .baseUrl("http://127.0.0.1:" + server.port())
            .clientConnector(new ReactorClientHttpConnector(HttpClient.create(connection)))
            .filter(filter)
            .build();

    @AfterEach
    void stop() {
        connection.dispose();
        server.disposeNow();
    }

    private CompletableFuture<Integer> put(String path, BodyInserter<?, ? super ClientHttpRequest> body) {
        return status(client.put().uri(path).body(body));
    }

    private static CompletableFuture<Integer> status(WebClient.RequestHeadersSpec<?> request) {
        return request.exchangeToMono(
                        response -> Mono.just(response.statusCode().value()))
                .toFuture();
    }

    private void assertPassesAfterTheWait(CompletableFuture<Integer> call) {
        clock.awaitWaiters(1);
        assertThat(received).hasSize(1);
        clock.advanceSeconds(4);
        assertThat(call).succeedsWithin(PATIENCE).isEqualTo(200);
    }

    static Stream<BodyInserter<?, ? super ClientHttpRequest>> bodies() {
        AtomicInteger readings = new AtomicInteger();
        return Stream.of(
                BodyInserters.fromValue(Map.of("title", "Emma")),
                BodyInserters.fromValue("Emma" + "!".repeat(RecordedBody.MAX_STREAM_BYTES)),
                BodyInserters.fromMultipartData("title", "Emma"),
                BodyInserters.fromResource(new InputStreamResource(new ByteArrayInputStream("Emma".getBytes(UTF_8)))),
                BodyInserters.fromPublisher(
                        Flux.just("Em", "ma").map(part -> readings.incrementAndGet() > 2 ? "" : part), String.class));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("bodies")
    void aBodyIsRepeatedByteForByte(BodyInserter<?, ? super ClientHttpRequest> body) {
        assertPassesAfterTheWait(put("/", body));
        assertThat(received.get(1)).contains("Emma").isEqualTo(received.get(0));
    }

    @Test
    void aStreamThatIsFlushedInPartsIsRepeatedWhole() {
        Flux<Object> lines = Flux.just(Map.of("a", 1), Map.of("b", 2));
        assertPassesAfterTheWait(
                status(client.put().contentType(MediaType.APPLICATION_NDJSON).body(lines, Object.class)));
        assertThat(received).hasSize(2).containsOnly("application/x-ndjson {\"a\":1}\n{\"b\":2}\n");
    }

    @Test
    void aStreamThatIsTooLongToKeepGetsItsRefusal() {
        Flux<String> parts = Flux.just("x".repeat(RecordedBody.MAX_STREAM_BYTES), "y");
        assertThat(put("/", BodyInserters.fromPublisher(parts, String.class)))
                .succeedsWithin(PATIENCE)
                .isEqualTo(429);
    }

    @Test
    void aStreamThatHasNotEndedGetsItsRefusal() {
        Flux<String> parts = Flux.just("x").concatWith(Mono.never());
        assertThat(put("/early", BodyInserters.fromPublisher(parts, String.class)))
                .succeedsWithin(PATIENCE)
                .isEqualTo(429);
    }

    @Test
    void aRefusalWhoseBodyNeverEndsIsCutOff() {
        assertPassesAfterTheWait(status(client.get().uri("/endless")));
    }

    /** Makes a call that reaches no server, and is answered with so many permits left. */
    private static CompletableFuture<ClientResponse> call(RateLimitExchangeFilter filter, Mono<Integer> left) {
        ClientRequest request = ClientRequest.create(HttpMethod.GET, URI.create("https://api.example"))
                .build();
        return filter.filter(
                        request,
                        sent -> left.map(count -> ClientResponse.create(HttpStatus.OK)
                                .header("RateLimit", "\"api\";r=" + count + ";t=10")
                                .build()))
                .toFuture();
    }

    @Test
    void oneThreadQueuesThousandsOfCallsBehindOneProbe() {
        call(filter, Mono.just(0)).join();
        CompletableFuture<Integer> probe = new CompletableFuture<>();
        AtomicInteger sent = new AtomicInteger();
        List<CompletableFuture<ClientResponse>> calls = IntStream.range(0, 2_000)
                .mapToObj(place -> call(filter, Mono.defer(() -> {
                    sent.incrementAndGet();
                    return place == 0 ? Mono.fromFuture(probe) : Mono.just(10_000);
                })))
                .toList();
        assertThat(sent).hasValue(0);
        clock.advanceSeconds(10);
        Eventually.holds(() -> assertThat(clock.waits()).contains(Duration.ofSeconds(1)));
        Eventually.holds(() -> assertThat(sent).hasValue(1));
        probe.complete(10_000);
        assertThat(CompletableFuture.allOf(calls.toArray(CompletableFuture[]::new)))
                .succeedsWithin(PATIENCE);
    }

    @Test
    void aCancelledCallGivesUpItsTurnWhetherItWaitsOrIsInFlight() {
        call(filter, Mono.just(1)).join();
        CompletableFuture<?> inFlight = call(filter, Mono.never());
        CompletableFuture<?> first = call(filter, Mono.never());
        CompletableFuture<?> second = call(filter, Mono.just(1));
        first.cancel(false);
        assertThat(second).isNotDone();
        inFlight.cancel(false);
        assertThat(second).succeedsWithin(PATIENCE);
        Eventually.holds(() -> assertThat(clock.waits()).isEmpty());
    }

    @Test
    void aCancelledCallGivesBackThePermitOfItsPolicy() {
        try (TestApp app = TestApp.withoutWeb("rate-limit.policies.vendor.limit: 1/10s")) {
            RateLimitExchangeFilter paced = RateLimitExchangeFilter.builder()
                    .policy(app.limiter(), "vendor")
                    .build();
            call(paced, Mono.just(9)).join();
            CompletableFuture<?> waiting = call(paced, Mono.just(9));
            Duration behindIt =
                    app.limiter().tryAcquire("vendor", "api.example").retryAfter();
            waiting.cancel(false);
            Eventually.holds(() -> assertThat(
                            app.limiter().tryAcquire("vendor", "api.example").retryAfter())
                    .isEqualTo(behindIt.minusSeconds(10)));
        }
    }
}
