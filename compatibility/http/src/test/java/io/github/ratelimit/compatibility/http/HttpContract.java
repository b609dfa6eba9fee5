package io.github.ratelimit.compatibility.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Sinks;

/** What a caller sees over HTTP, on every web stack. The tests share one application, and each comes from its own address. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class HttpContract {
    static final String FROM = "X-Forwarded-For";
    private static final String FORM = "application/x-www-form-urlencoded";
    private static final String JSON = "application/json";

    App app;
    String address;
    private int addresses;

    abstract App start();

    List<Integer> answersToAnOddPath() {
        return List.of(429);
    }

    @BeforeAll
    void startApp() {
        app = start();
    }

    @AfterAll
    void stopApp() {
        app.close();
    }

    @BeforeEach
    void moveToANewAddress() {
        address = "198.51.100." + ++addresses;
    }

    App.Reply get(String path, String... headers) {
        return send("GET", path, "", headers).join();
    }

    CompletableFuture<App.Reply> send(String method, String path, String body, String... headers) {
        return app.send(
                method,
                path,
                body,
                Stream.concat(Stream.of(FROM, address), Stream.of(headers)).toArray(String[]::new));
    }

    App.Reply post(String path, String type, String body) {
        return send("POST", path, body, "Content-Type", type).join();
    }

    List<Integer> statuses(int times, String path, String... headers) {
        return IntStream.range(0, times)
                .mapToObj(time -> get(path, headers).status())
                .toList();
    }

    void assertUsed(String policy, long permits) {
        App.eventually(() -> assertThat(app.used(policy, address)).isEqualTo(permits));
    }

    @Test
    void aRefusalHasItsHeadersAndAProblemDocumentAndItsRetryAfterHolds() {
        assertThat(get("/basic/open").header("RateLimit")).isEqualTo("\"basic\";a=1;w=60;r=1;t=60");
        get("/basic/open");
        App.Reply refused = get("/basic/open");
        assertThat(refused.status()).isEqualTo(429);
        assertThat(refused.header("Retry-After")).isEqualTo("60");
        assertThat(refused.header("X-RateLimit-Remaining")).isEqualTo("0");
        assertThat(refused.header("Cache-Control")).isEqualTo("no-store");
        assertThat(refused.header("Content-Type")).startsWith("application/problem+json");
        assertThat(refused.body()).contains("Try again in 1 minute.", "\"violated-policies\":[\"basic\"]");
        app.clock.advance(Duration.ofSeconds(59));
        assertThat(get("/basic/open").status()).isEqualTo(429);
        app.clock.advance(Duration.ofSeconds(1));
        assertThat(get("/basic/open").status()).isEqualTo(200);
    }

    @Test
    void aBrowserGetsAPlainPageThatStatesTheWaitOrTheAppsOwn() {
        String browser = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";
        statuses(2, "/basic/open");
        App.Reply page = get("/basic/open", "Accept", browser);
        assertThat(page.status()).isEqualTo(429);
        assertThat(page.header("Content-Type")).startsWith("text/html");
        assertThat(page.body()).contains("<h1>Too Many Requests</h1>", "Try again in 1 minute.");
        for (String program : List.of("*/*", "application/json, text/html", "text/html;q=0.5, */*", "text/html;q=x")) {
            assertThat(get("/basic/open", "Accept", program).body()).as(program).startsWith("{");
        }
        App.Reply own = get("/key/open", "X-API-Key", "banned-key", "Accept", browser);
        assertThat(own.status()).isEqualTo(403);
        assertThat(own.body()).contains("Our own page");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/%62asic/open",
                "/basic;v=1/open",
                "/basic/open/",
                "//basic/open",
                "/x/../basic/open",
                "/basic/other/free/../1"
            })
    void noSpellingOfAPathEscapesItsPolicy(String path) {
        statuses(2, "/basic/open");
        assertThat(get(path).status()).isIn(answersToAnOddPath());
    }

    @Test
    void excludedPathsProbesAndPreflightsAreNotCounted() {
        assertThat(statuses(3, "/basic/other/free")).containsOnly(200);
        assertThat(statuses(3, "/actuator/health")).containsOnly(200);
        for (int i = 0; i < 3; i++) {
            assertThat(send(
                                    "OPTIONS",
                                    "/cors/by-security",
                                    "",
                                    "Origin",
                                    Security.ORIGIN,
                                    "Access-Control-Request-Method",
                                    "GET")
                            .join()
                            .status())
                    .isEqualTo(200);
        }
        assertThat(app.used("everything", address)).isZero();
    }

    @Test
    void aCallerCannotChooseItsAddress() {
        assertThat(Stream.of("1.1.1.1", "2.2.2.2", "\"3.3.3.3")
                        .map(forged -> get("/basic/open", FROM, forged + ", " + address)
                                .status()))
                .containsExactly(200, 200, 429);
    }

    @ParameterizedTest
    @CsvSource({"/header/open, X-Tenant, a, b", "/cookie/open, Cookie, cart=a, cart=b", "/bean/open, X-Tenant, a, b"})
    void eachValueOfAKeyHasItsOwnAllowanceAndNoValueIsTheAddress(String path, String header, String one, String other) {
        assertThat(statuses(2, path, header, one)).containsExactly(200, 429);
        assertThat(statuses(2, path, header, other)).containsExactly(200, 429);
        assertThat(statuses(2, path)).containsExactly(200, 429);
        assertThat(get(path, FROM, "203.0.113.1").status()).isEqualTo(200);
    }

    @Test
    void aTokenIsAKey() {
        assertThat(statuses(2, "/token/open", "Authorization", "Bearer a")).containsExactly(200, 429);
        assertThat(get("/token/open", "Authorization", "Bearer b", FROM, "203.0.113.2")
                        .status())
                .isEqualTo(200);
    }

    @Test
    void pathVariablesAndEndpointsAreKeys() {
        assertThat(Stream.of("7", "07", "%C3%A9", "e")
                        .map(id -> get("/path/open/" + id).status()))
                .containsExactly(200, 429, 200, 429);
        assertThat(Stream.of("open/1", "open/2", "other/1", "no/such/a", "no/such/b")
                        .map(path -> get("/endpoint/" + path).status()))
                .containsExactly(200, 429, 200, 404, 429);
    }

    @Test
    void aFieldIsOneKeyInTheQueryAFormOrAnUploadAndTheHandlerStillGetsIt() {
        assertThat(post("/param/bind", FORM, "name=Ann&x=1").body()).isEqualTo("Ann");
        assertThat(get("/param/open?name=ann").status()).isEqualTo(429);
        assertThat(post("/param/bind", FORM, "name=bob").body()).isEqualTo("bob");
        assertThat(post("/param/bind", FORM, "name=bob").status()).isEqualTo(429);
        String upload = "--b\r\nContent-Disposition: form-data; name=\"name\"\r\n\r\ncy\r\n--b--\r\n";
        assertThat(post("/param/bind", "multipart/form-data; boundary=b", upload)
                        .body())
                .isEqualTo("cy");
        assertThat(get("/param/open?name=cy").status()).isEqualTo(429);
    }

    @Test
    void eachUserHasAnAllowanceUnderThePlanOfItsRole() {
        assertThat(statuses(3, "/secure/user", "Authorization", App.basic("ann", "secret")))
                .containsExactly(200, 200, 429);
        assertThat(statuses(4, "/secure/user", "Authorization", App.basic("vip", "secret")))
                .containsExactly(200, 200, 200, 429);
    }

    @Test
    void wrongPasswordsAreLimitedByAddressAndASignedInSessionGoesOn() {
        String session = send("POST", "/login", "username=dee&password=secret", "Content-Type", FORM)
                .join()
                .header("Set-Cookie")
                .split(";", -1)[0];
        assertThat(statuses(3, "/secure/user")).as("challenges").containsOnly(401);
        assertThat(statuses(3, "/secure/user", "Authorization", App.basic("bob", "wrong")))
                .containsExactly(401, 401, 429);
        assertThat(get("/secure/user", "Cookie", session).status()).isEqualTo(200);
    }

    @Test
    void onlyARejectedPasswordIsAFailedLogin() {
        get("/secure/login");
        assertUsed("logins", 0);
        post("/login", FORM, "username=broken&password=secret");
        assertUsed("logins", 0);
        post("/login", FORM, "username=ann&password=secret");
        assertUsed("logins", 0);
        assertThat(post("/login", FORM, "username=ann&password=wrong").status()).isEqualTo(302);
        assertThat(get("/secure/login", "Authorization", App.basic("ann", "wrong"))
                        .status())
                .isEqualTo(401);
        assertThat(post("/login", FORM, "username=ann&password=secret").status())
                .isEqualTo(429);
    }

    @Test
    void madeUpKeysAreLimitedByAddressWhileProvenAndListedOnesGoOn() {
        assertThat(get("/key/check-key", "X-API-Key", "real-1").status()).isEqualTo(200);
        assertThat(get("/key/open", "X-API-Key", "accepted-elsewhere").status()).isEqualTo(200);
        List<Integer> guesses = new ArrayList<>();
        App.eventually(() -> {
            guesses.add(get("/key/check-key", "X-API-Key", "guess-" + guesses.size())
                    .status());
            assertThat(guesses).filteredOn(status -> status == 401).hasSize(3);
        });
        assertThat(get("/key/check-key", "X-API-Key", "another-guess").status()).isEqualTo(429);
        assertThat(get("/key/check-key", "X-API-Key", "accepted-elsewhere").status())
                .isEqualTo(429);
        assertThat(get("/key/check-key", "X-API-Key", "real-1").status()).isEqualTo(200);
        assertThat(statuses(5, "/key/open", "X-API-Key", "acme-key")).containsExactly(200, 200, 200, 200, 429);
    }

    @Test
    void aQuotaStatesItsWaitInWords() {
        statuses(2, "/quota/open", "X-API-Key", "acme-key");
        assertThat(get("/quota/open", "X-API-Key", "acme-key").body()).containsPattern("Try again in 3[01] days");
    }

    @ParameterizedTest
    @CsvSource({
        "successes, open, Accept, */*, 1",
        "successes, fail, Accept, */*, 0",
        "successes, status/404, Accept, */*, 0",
        "successes, plain-status/200, Accept, image/png, 1",
        "successes, status/200, Accept, image/png, 1",
        "successes, file, Range, bytes=50-60, 1",
        "rejections, open, Accept, */*, 0",
        "rejections, missing, Accept, */*, 1",
        "rejections, status/401, Accept, */*, 1",
        "rejections, plain-status/401, Accept, image/png, 1",
        "rejections, status/401, Accept, image/png, 1"
    })
    void theOutcomeIsWhatTheAppDecided(String policy, String path, String header, String value, long charged) {
        get("/" + policy + "/" + path, header, value);
        // This request's refund comes after any that the first one earns.
        get("/" + policy + "/status/418");
        assertUsed(policy, charged);
    }

    @Test
    void aHandlerReadsSettlesAndResetsItsCallersUsage() {
        assertThat(get("/settle/settle?cost=7").body()).isEqualTo("used 1");
        assertUsed("settle", 7);
        get("/settle/reset");
        assertUsed("settle", 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/waits/open", "/annotated/waits?word=ok"})
    void aRequestWaitsForItsPermit(String path) throws InterruptedException {
        get(path);
        CompletableFuture<App.Reply> waiting = send("GET", path, "");
        app.clock.awaitWaiters(1);
        assertThat(waiting).isNotDone();
        app.clock.advance(Duration.ofMinutes(1));
        assertThat(waiting.join().body()).isEqualTo("ok");
    }

    @Test
    void aPlaceIsHeldUntilTheResponseIsComplete() throws InterruptedException {
        CompletableFuture<App.Reply> first = send("GET", "/places/hold", "");
        Sinks.One<String> answer = app.bean(Shop.class).held().take();
        assertThat(get("/places/open").status()).isEqualTo(429);
        answer.tryEmitError(new IllegalStateException()).orThrow();
        assertThat(first.join().status()).isEqualTo(500);
        assertUsed("places", 0);
    }

    @Test
    void aStreamsPlaceComesFreeWhenItsCallerHangsUp() throws IOException {
        try (Socket stream = app.open("/places/events", address)) {
            assertThat(stream.getInputStream().read()).isEqualTo('H');
            assertThat(get("/places/open").status()).isEqualTo(429);
        }
        assertUsed("places", 0);
    }

    @Test
    void onlyTheAppsOwnFailuresOpenACircuit() {
        assertThat(statuses(6, "/breaker/number?n=x"))
                .as("bad requests, which a catch-all handler answers")
                .containsOnly(500);
        assertThat(statuses(4, "/breaker/fail")).containsOnly(500);
        App.eventually(() -> assertThat(get("/breaker/fail").status()).isEqualTo(503));
    }

    @ParameterizedTest
    @ValueSource(strings = {"/cors/by-annotation", "/cors/by-security"})
    void anAllowedOriginCanReadARefusalAndTheFields(String path) {
        for (int status : List.of(200, 429)) {
            App.Reply reply = get(path, "Origin", Security.ORIGIN);
            assertThat(reply.status()).isEqualTo(status);
            assertThat(reply.header("Access-Control-Allow-Origin")).isEqualTo(Security.ORIGIN);
            assertThat(String.join(",", reply.headers().allValues("Access-Control-Expose-Headers")))
                    .containsOnlyOnce("Retry-After");
        }
        App.Reply stranger = get(path, "Origin", "https://stranger.example");
        assertThat(stranger.status()).isEqualTo(429);
        assertThat(stranger.header("Access-Control-Allow-Origin")).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "mono", "flux", "future"})
    void anAnnotationRefusesPastACatchAllHandlerWhateverItsMethodReturns(String kind) {
        assertThat(get("/annotated/" + kind).header("RateLimit-Remaining")).isEqualTo("1");
        get("/annotated/" + kind);
        App.Reply refused = get("/annotated/" + kind);
        assertThat(refused.status()).isEqualTo(429);
        assertThat(refused.header("Retry-After")).isEqualTo("60");
        assertThat(refused.header("Content-Type")).startsWith("application/problem+json");
        assertThat(get("/annotated/" + kind, FROM, "203.0.113.3").status()).isEqualTo(200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "argument", "mono"})
    void aHandlerForTheRefusalsOwnTypeWritesItsBody(String kind) {
        get("/own/" + kind);
        App.Reply refused = get("/own/" + kind);
        assertThat(refused.body()).isEqualTo("wait 60");
        assertThat(refused.status()).isEqualTo(429);
        assertThat(refused.header("Retry-After")).isEqualTo("60");
    }

    @Test
    void expressionsReadTheArgumentsAndARequestThatFailsOnThoseIsNotCounted() {
        assertThat(post("/annotated/by-body?cost=x", JSON, "{\"name\":\"ann\"}").status())
                .isEqualTo(500);
        assertThat(post("/annotated/by-body?cost=2", JSON, "{\"name\":\"ann\"}").header("RateLimit-Remaining"))
                .isEqualTo("1");
        assertThat(post("/annotated/by-body?cost=2", JSON, "{\"name\":\"ANN\"}").status())
                .isEqualTo(429);
        assertThat(post("/annotated/by-body", JSON, "{\"name\":\"bob\"}").header("RateLimit-Remaining"))
                .isEqualTo("2");
    }

    @Test
    void aPathAndAnAnnotationShareOnePolicyAndChargeOnce() {
        assertThat(Stream.of("/basic/annotated", "/annotated/shared", "/basic/open")
                        .map(path -> get(path).status()))
                .containsExactly(200, 200, 429);
    }

    @Test
    void aCallThatMethodSecurityForbidsTakesNoPermit() {
        assertThat(statuses(2, "/annotated/vip", "Authorization", App.basic("ann", "secret")))
                .containsOnly(403);
        assertThat(statuses(2, "/annotated/vip", "Authorization", App.basic("vip", "secret")))
                .containsExactly(200, 429);
    }

    @Test
    void aServiceKnowsTheCallerAndItsRefusalIsA429() {
        assertThat(statuses(2, "/service/mono")).containsExactly(200, 429);
        assertThat(get("/service/mono", FROM, "203.0.113.4").status()).isEqualTo(200);
        assertThat(statuses(2, "/service/by-user", "Authorization", App.basic("ann", "secret")))
                .containsExactly(200, 429);
        assertThat(get("/service/by-user", "Authorization", App.basic("bob", "secret"))
                        .status())
                .isEqualTo(200);
    }

    @Test
    void theEndpointChangesALimitAndRejectsAFieldThatOverridesItsPath() {
        assertThat(post("/actuator/ratelimits/live", JSON, "{\"policy\":\"basic\",\"limit\":\"9/minute\"}")
                        .status())
                .isEqualTo(400);
        assertThat(post("/actuator/ratelimits/live", JSON, "{\"limit\":\"2/minute\"}")
                        .status())
                .isEqualTo(200);
        assertThat(statuses(3, "/live/open")).containsExactly(200, 200, 429);
        assertThat(app.bean(MeterRegistry.class)
                        .get("ratelimit.requests")
                        .tags("policy", "live", "outcome", "refused")
                        .counters())
                .anyMatch(counter -> counter.count() == 1);
    }
}
