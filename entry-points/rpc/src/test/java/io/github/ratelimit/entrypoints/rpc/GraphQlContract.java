package io.github.ratelimit.entrypoints.rpc;

import static io.github.ratelimit.entrypoints.rpc.Callers.newAddress;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.test.TestRateLimitClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.graphql.client.ClientGraphQlResponse;
import org.springframework.graphql.client.GraphQlClient;
import org.springframework.graphql.client.HttpGraphQlClient;
import org.springframework.graphql.client.SubscriptionErrorException;
import org.springframework.graphql.client.WebSocketGraphQlClient;
import org.springframework.graphql.client.WebSocketGraphQlClientInterceptor;
import org.springframework.http.MediaType;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.socket.client.ReactorNettyWebSocketClient;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What GraphQL does on either web stack. */
@ExtendWith(OutputCaptureExtension.class)
abstract class GraphQlContract {

    private static final String OK = "ok";
    private static final String REFUSED = "RATE_LIMITED";

    @LocalServerPort
    int port;

    @Autowired
    TestRateLimitClock clock;

    @Autowired
    RateLimiter limiter;

    private final List<WebSocketGraphQlClient> sockets = new ArrayList<>();

    @AfterEach
    void noRefusalHasLoggedAStackTrace(CapturedOutput log) {
        sockets.forEach(socket -> socket.stop().block());
        assertThat(log.getAll()).doesNotContain("RefusedException", "on an event loop", "no request and no user");
    }

    HttpGraphQlClient http(String address) {
        return HttpGraphQlClient.builder()
                .url("http://127.0.0.1:" + port + "/graphql")
                .header("X-Forwarded-For", address)
                .build();
    }

    private GraphQlClient http(String address, String header, String value) {
        return http(address).mutate().header(header, value).build();
    }

    private WebSocketGraphQlClient.Builder<?> socketBuilder(String address) {
        return WebSocketGraphQlClient.builder("ws://127.0.0.1:" + port + "/graphql", new ReactorNettyWebSocketClient())
                .header("X-Forwarded-For", address);
    }

    private GraphQlClient socket(String address, String header, String value) {
        WebSocketGraphQlClient socket =
                socketBuilder(address).header(header, value).build();
        sockets.add(socket);
        return socket;
    }

    private GraphQlClient over(String transport, String address) {
        return over(transport, address, "X-Unused", "1");
    }

    private GraphQlClient over(String transport, String address, String header, String value) {
        return transport.equals("http") ? http(address, header, value) : socket(address, header, value);
    }

    static ClientGraphQlResponse query(GraphQlClient client, String fields) {
        return client.document("{" + fields + "}").execute().block(Duration.ofSeconds(30));
    }

    /** Returns "ok", or else the first error's code or message. */
    static String ask(GraphQlClient client, String fields) {
        return query(client, fields).getErrors().stream()
                .map(error -> String.valueOf(error.getExtensions().getOrDefault("code", error.getMessage())))
                .findFirst()
                .orElse(OK);
    }

    private static Flux<Integer> subscribe(GraphQlClient client, String field) {
        return client.document("subscription {" + field + "}")
                .retrieveSubscription(field)
                .toEntity(Integer.class);
    }

    static String aliases(int count, String field) {
        return IntStream.range(0, count).mapToObj(i -> "a" + i + ":" + field).collect(joining(" "));
    }

    void assertOneCallForEachAddress(String transport, String field) {
        GraphQlClient client = over(transport, newAddress());
        assertThat(ask(client, field)).isEqualTo(OK);
        assertThat(ask(client, field)).isEqualTo(REFUSED);
        assertThat(ask(over(transport, newAddress()), field)).isEqualTo(OK);
    }

    @Test
    void aRefusalIsAnErrorOfItsFieldAlone() {
        GraphQlClient client = http(newAddress());
        assertThat(ask(client, "a:plain b:plain")).isEqualTo(OK);
        clock.advance(Duration.ofSeconds(20));

        ClientGraphQlResponse response = query(client, "plain free");

        assertThat(response.field("free").<String>getValue()).isEqualTo(OK);
        assertThat(response.getErrors()).singleElement().satisfies(error -> {
            assertThat(error.getPath()).isEqualTo("plain");
            assertThat(error.getMessage()).contains("40 seconds");
            assertThat(error.getExtensions()).containsEntry("code", REFUSED).containsEntry("retryAfter", 40);
        });
        clock.advance(Duration.ofSeconds(40));
        assertThat(ask(client, "plain")).isEqualTo(OK);
    }

    @Test
    void eachAliasPays() {
        assertThat(query(http(newAddress()), aliases(100, "plain")).getErrors()).hasSize(98);
    }

    @ParameterizedTest
    @ValueSource(strings = {"mono", "future", "viaService", "guarded"})
    void eachAddressHasItsOwnAllowance(String field) {
        assertOneCallForEachAddress("http", field);
        assertOneCallForEachAddress("socket", field);
    }

    @ParameterizedTest
    @ValueSource(strings = {"http", "socket"})
    void countsByUserClaimAndHeader(String transport) {
        String address = newAddress();
        GraphQlClient ann = over(transport, address, "Authorization", "Bearer ann-" + transport + "." + transport);
        GraphQlClient bob = over(transport, address, "Authorization", "Bearer bob-" + transport + "." + transport);
        assertThat(List.of(ask(ann, "byUser"), ask(ann, "byUser"), ask(bob, "byUser")))
                .containsExactly(OK, REFUSED, OK);
        assertThat(ask(ann, "byClaim")).isEqualTo(OK);
        assertThat(ask(over(transport, newAddress(), "Authorization", "Bearer cy." + transport), "byClaim"))
                .isEqualTo(REFUSED);
        assertThat(ask(over(transport, newAddress(), "X-Tenant", transport), "byHeader"))
                .isEqualTo(OK);
        assertThat(ask(over(transport, newAddress(), "X-Tenant", transport), "byHeader"))
                .isEqualTo(REFUSED);
        assertThat(ask(over(transport, address, "Authorization", "Bearer di.staff"), aliases(5, "plain")))
                .isEqualTo(OK);
    }

    @ParameterizedTest
    @ValueSource(strings = {"http", "socket"})
    void countsByAKeyResolver(String transport) {
        assertThat(Stream.of("a", "a", "b")
                        .map(tenant ->
                                ask(over(transport, newAddress(), "X-Tenant", tenant + transport), "byResolver")))
                .containsExactly(OK, REFUSED, OK);
    }

    @Test
    void countsTheUserWhoSignsInOnTheSocket() {
        String address = newAddress();
        GraphQlClient eve = signedIn(address, "eve.socket-init");
        assertThat(List.of(ask(eve, "byUser"), ask(eve, "byUser"), ask(signedIn(address, "fay.socket-init"), "byUser")))
                .containsExactly(OK, REFUSED, OK);
    }

    private GraphQlClient signedIn(String address, String token) {
        WebSocketGraphQlClient socket = socketBuilder(address)
                .interceptor(new WebSocketGraphQlClientInterceptor() {
                    @Override
                    public Mono<Object> connectionInitPayload() {
                        return Mono.just(Map.of("Authorization", "Bearer " + token));
                    }
                })
                .build();
        sockets.add(socket);
        return socket;
    }

    @Test
    void countsByArgumentAndByField() {
        GraphQlClient client = http(newAddress());
        assertThat(query(client, "a:byArgument(account:\"x\") b:byArgument(account:\"y\") c:byArgument(account:\"X\")")
                        .getErrors())
                .hasSize(1);
        assertThat(ask(client, "endpointOne endpointTwo")).isEqualTo(OK);
        assertThat(ask(client, "endpointOne")).isEqualTo(REFUSED);
    }

    @Test
    void madeUpKeysShareTheirAddressesAllowance() {
        String address = newAddress();
        assertThat(IntStream.range(0, 4).mapToObj(i -> ask(http(address, "X-API-Key", "fake" + i), "byKey")))
                .containsExactly("caught", "caught", "caught", REFUSED);

        String office = newAddress();
        assertThat(IntStream.range(0, 5).mapToObj(i -> ask(http(office, "X-API-Key", "real" + i), "byKey")))
                .containsOnly(OK);
    }

    @Test
    void aFieldThatAcceptsAnyKeyProvesNothingToAnother() {
        String address = newAddress();
        assertThat(ask(http(address, "X-API-Key", "laundered"), "anyKey")).isEqualTo(OK);
        IntStream.range(0, 3).forEach(i -> ask(http(address, "X-API-Key", "guess" + i), "byKey"));

        assertThat(ask(http(address, "X-API-Key", "laundered"), "byKey")).isEqualTo(REFUSED);
    }

    @Test
    void sharesOneAllowanceWithHttp() {
        String address = newAddress();
        Mono<Integer> get = WebClient.create()
                .get()
                .uri("http://127.0.0.1:" + port + "/shared")
                .header("X-Forwarded-For", address)
                .exchangeToMono(response -> Mono.just(response.statusCode().value()));
        assertThat(get.block()).isEqualTo(200);
        assertThat(ask(http(address), "shared")).isEqualTo(OK);
        assertThat(ask(http(address), "shared")).isEqualTo(REFUSED);
        assertThat(get.block()).isEqualTo(429);
    }

    @Test
    void theRequestsPermitPaysForItsFirstField() {
        Map.of("underPath", 1L, aliases(100, "underPath"), 100L, "free", 1L).forEach((fields, permits) -> {
            String team = newAddress();
            assertThat(ask(http(team, "X-Team", team), fields)).isEqualTo(OK);
            assertThat(limiter.usage("whole-api", team).get(0).used()).isEqualTo(permits);
        });
    }

    @Test
    void theRequestsPermitPaysOnlyForItsOwnKey() {
        assertThat(ask(http(newAddress(), "X-Member", "gil"), "forMembers")).isEqualTo(OK);
        assertThat(ask(http(newAddress(), "Authorization", "Bearer hal.members"), "forMembers"))
                .isEqualTo(OK);

        assertThat(limiter.usage("members", "gil").get(0).used()).isEqualTo(1);
        assertThat(limiter.usage("members", "hal").get(0).used()).isEqualTo(1);
    }

    @Test
    void aDearFirstFieldPaysTheRestInItsRequestsPlace() {
        String team = newAddress();
        GraphQlClient solo = http(team)
                .mutate()
                .header("X-Team", team)
                .header("X-API-Key", "solo-key-0123456789")
                .build();

        assertThat(ask(solo, "dearUnderPath")).isEqualTo(OK);
        assertThat(limiter.usage("whole-api", team).get(0).used()).isEqualTo(5);

        // A request frees its place just after its response has left.
        await().ignoreExceptions().until(() -> ask(solo, "dearUnderPath").equals(REFUSED));
        assertThat(limiter.usage("whole-api", team).get(0).used()).isEqualTo(6);
    }

    @Test
    void aBatchPaysForEachOfItsParents() {
        GraphQlClient client = http(newAddress());
        assertThat(ask(client, "books(count:3){author}")).isEqualTo(OK);
        assertThat(query(client, "books(count:3){author}").getErrors())
                .hasSize(3)
                .allSatisfy(error -> assertThat(error.getExtensions()).containsEntry("code", REFUSED));
        assertThat(ask(client, "books(count:2){author}")).isEqualTo(OK);
        assertThat(ask(http(newAddress()), "books(count:5){author}")).isEqualTo(OK);
    }

    @Test
    void aSubscriptionPaysOnce() {
        GraphQlClient client = over("socket", newAddress());
        assertThat(subscribe(client, "ticks").collectList().block()).containsExactly(1, 2, 3);

        assertThatExceptionOfType(SubscriptionErrorException.class)
                .isThrownBy(subscribe(client, "ticks")::blockLast)
                .satisfies(failure -> assertThat(failure.getErrors().get(0).getExtensions())
                        .containsEntry("code", REFUSED)
                        .containsEntry("retryAfter", 60));
    }

    @Test
    void aRefusedEventStreamTellsWhy() {
        String address = newAddress();
        assertThat(eventStream(address)).contains("\"ticks\":3");
        assertThat(eventStream(address)).contains("\"code\":\"RATE_LIMITED\"", "\"retryAfter\":60");
        assertThat(eventStream(newAddress())).contains("\"ticks\":3");
    }

    private String eventStream(String address) {
        return WebClient.create()
                .post()
                .uri("http://127.0.0.1:" + port + "/graphql")
                .header("X-Forwarded-For", address)
                .accept(MediaType.TEXT_EVENT_STREAM)
                .bodyValue(Map.of("query", "subscription {ticks}"))
                .retrieve()
                .bodyToFlux(String.class)
                .collect(joining())
                .block();
    }

    @Test
    void aSubscriptionHoldsItsPlaceUntilItIsCancelled() {
        GraphQlClient client = over("socket", newAddress());
        CompletableFuture<Integer> first = new CompletableFuture<>();
        Disposable open = subscribe(client, "endless").subscribe(first::complete, first::completeExceptionally);
        first.join();
        assertThatExceptionOfType(SubscriptionErrorException.class)
                .isThrownBy(subscribe(client, "endless")::blockFirst);

        open.dispose();

        await().ignoreExceptions().until(() -> subscribe(client, "endless").blockFirst() == 1);
    }

    /** The second field starts its load after GraphQL has sent that level's batches. */
    @ParameterizedTest
    @ValueSource(strings = {"patient", "loaded"})
    void waitsForItsPermit(String field) throws InterruptedException {
        GraphQlClient client = http(newAddress());
        assertThat(ask(client, field)).isEqualTo(OK);
        CompletableFuture<String> second = CompletableFuture.supplyAsync(() -> ask(client, field));
        clock.awaitWaiters(1);
        assertThat(ask(client, "free")).isEqualTo(OK);

        clock.advance(Duration.ofMinutes(1));

        assertThat(second.join()).isEqualTo(OK);
    }

    @Test
    void handlersKeepWhatIsMeantForThem() {
        GraphQlClient client = http(newAddress());
        assertThat(ask(client, "broken")).isEqualTo("caught");
        assertThat(ask(client, "a:ownHandler b:ownHandler")).isEqualTo("our own words");
    }
}
