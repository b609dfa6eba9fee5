package io.github.ratelimit.compatibility.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ratelimit.testing.database.PlainRedis;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** A real gateway on Redis, and an upstream that has the starter too. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class GatewayContract {
    private static final String FROM = HttpContract.FROM;

    private final Stack stack;
    private final String flavour;
    private final Class<?> javaRoutes;

    private PlainRedis redis;
    private App upstream;
    App gateway;

    GatewayContract(Stack stack, String flavour, Class<?> javaRoutes) {
        this.stack = stack;
        this.flavour = flavour;
        this.javaRoutes = javaRoutes;
    }

    @RestController
    static class Upstream {
        @RequestMapping("/**")
        String any() {
            return "ok";
        }

        @PostMapping("/form/bind")
        String bind(Shop.Login login) {
            return login.name();
        }

        @GetMapping("/keys/check")
        ResponseEntity<Void> check(@RequestHeader("X-API-Key") String key) {
            return ResponseEntity.status(key.startsWith("real") ? 200 : 401).build();
        }

        @GetMapping("/both/foreign")
        ResponseEntity<Void> foreign() {
            return ResponseEntity.ok()
                    .header("X-RateLimit-Limit", "7")
                    .header("X-RateLimit-Remaining", "1")
                    .header("X-RateLimit-Reset", "30")
                    .build();
        }
    }

    private String route(int index, String path, String filter) {
        String route = "spring.cloud.gateway.server." + flavour + ".routes[" + index + "].";
        return route + "id=route-" + index + "\n" + route + "uri=${upstream}\n" + route + "predicates[0]=Path=" + path
                + "\n" + route + "filters[0]=" + filter + "\n";
    }

    private String upstream() {
        return "upstream=http://127.0.0.1:" + upstream.port() + "\n";
    }

    @BeforeAll
    void start() {
        redis = new PlainRedis();
        upstream = new App(stack, "upstream", "", Upstream.class);
        gateway = new App(
                stack,
                "gateway",
                upstream() + "spring.data.redis.port=" + redis.port() + "\n"
                        + route(0, "/orders/**", "RateLimit=orders")
                        + route(3, "/users/**", "RateLimit=users")
                        + route(1, "/accounts/{account}/**", "RateLimit=accounts")
                        + route(2, "/second/**,/both/**,/form/**,/keys/**,/open/**", "AddResponseHeader=X-Routed, yes"),
                javaRoutes);
    }

    @AfterAll
    void stop() {
        gateway.close();
        upstream.close();
        redis.close();
    }

    @Test
    void aRouteNamesAPolicyInItsSettingsOrInJava() {
        assertThat(gateway.get("/orders/1", FROM, "192.0.2.1").header("RateLimit-Remaining"))
                .isEqualTo("1");
        assertThat(gateway.get("/java/1", FROM, "192.0.2.1").header("RateLimit-Remaining"))
                .isEqualTo("0");
        App.Reply refused = gateway.get("/orders/2", FROM, "192.0.2.1");
        assertThat(refused.status()).isEqualTo(429);
        assertThat(refused.header("Retry-After")).isEqualTo("60");
        assertThat(refused.body()).contains("\"violated-policies\":[\"orders\"]");
        assertThat(gateway.get("/orders/2", FROM, "192.0.2.2").body()).isEqualTo("ok");
    }

    @Test
    void aRoutesVariableIsAKey() {
        assertThat(Stream.of("/accounts/a/1", "/accounts/A/2", "/accounts/b/1")
                        .map(path -> gateway.get(path).status()))
                .containsExactly(200, 429, 200);
    }

    @Test
    void aWholeSecondOpensNoSecondAllowance() {
        gateway.clock.advance(Duration.ofMillis(990));
        assertThat(gateway.statuses(10, "/second/a")).containsOnly(200);
        gateway.clock.advance(Duration.ofMillis(20));
        assertThat(gateway.statuses(10, "/second/a")).containsOnly(429);
        assertThat(gateway.get("/open/../second/a").status())
                .as("a path that the upstream would normalise")
                .isEqualTo(429);
        gateway.clock.advance(Duration.ofMillis(990));
    }

    @Test
    void eachFieldComesOnceAndShowsTheTighterLimit() {
        App.Reply upstreamsIsTighter = gateway.get("/both/tight", FROM, "192.0.2.3");
        assertThat(upstreamsIsTighter.header("RateLimit-Policy"))
                .isEqualTo("\"api\";q=5;w=60, \"api-upstream\";q=2;w=60");
        assertThat(upstreamsIsTighter.header("RateLimit")).contains("\"api\";a=4", "\"api-upstream\";a=1");
        assertShows(upstreamsIsTighter, "2", "1", "60");
        assertShows(gateway.get("/both/loose", FROM, "192.0.2.3"), "5", "3", "60");
        assertShows(gateway.get("/both/foreign", FROM, "192.0.2.3"), "7", "1", "30");
        gateway.get("/both/tight", FROM, "192.0.2.3");
        App.Reply refused = gateway.get("/both/tight", FROM, "192.0.2.4");
        assertThat(refused.status()).isEqualTo(429);
        assertThat(refused.header("Retry-After")).isEqualTo("60");
        assertThat(refused.header("X-RateLimit-NearLimit")).isEqualTo("true");
        assertThat(refused.header("RateLimit-Remaining")).isEqualTo("0");
    }

    private static void assertShows(App.Reply reply, String limit, String remaining, String resetSeconds) {
        assertThat(List.of(reply.header("RateLimit-Limit"), reply.header("X-RateLimit-Limit")))
                .containsOnly(limit);
        assertThat(List.of(reply.header("RateLimit-Remaining"), reply.header("X-RateLimit-Remaining")))
                .containsOnly(remaining);
        assertThat(reply.header("RateLimit-Reset")).isEqualTo(resetSeconds);
        assertThat(reply.header("X-RateLimit-Reset")).hasSize(10);
    }

    @Test
    void aFormThatWasReadForItsKeyStillReachesTheUpstream() {
        Supplier<App.Reply> post = () -> gateway.send(
                        "POST", "/form/bind", "name=ann", "Content-Type", "application/x-www-form-urlencoded")
                .join();
        assertThat(post.get().body()).isEqualTo("ann");
        assertThat(post.get().status()).isEqualTo(429);
        assertThat(gateway.get("/form/other?name=bob").status()).isEqualTo(200);
        assertThat(Stream.of("a", "b")
                        .map(decoy -> gateway.get("/form/other?name=" + decoy + "&name=ann")
                                .status()))
                .containsExactly(200, 429);
    }

    @Test
    void theUpstreamProvesAKeyOnlyForThePathThatAcceptedIt() {
        gateway.get("/keys/check", "X-API-Key", "real");
        gateway.get("/keys/open", "X-API-Key", "made-up");
        App.eventually(() -> assertThat(gateway.get(
                                "/keys/check", "X-API-Key", UUID.randomUUID().toString())
                        .header("Retry-After"))
                .isEqualTo("60"));
        assertThat(gateway.get("/keys/check", "X-API-Key", "made-up").status()).isEqualTo(429);
        assertThat(gateway.get("/keys/check", "X-API-Key", "real").status()).isEqualTo(200);
    }

    @Test
    void theManualsExampleLimitsItsRoute(@TempDir Path directory) throws IOException {
        String example = Files.readString(Path.of("../../../docs/gateway.md")).split("```(yaml)?", -1)[1];
        Path file = Files.writeString(
                directory.resolve("example.yml"),
                example.replace("webflux", flavour)
                        .replace("http://orders:8080", "http://127.0.0.1:" + upstream.port()));
        try (App app = new App(stack, "none", "spring.config.import=" + file.toUri())) {
            assertThat(app.get("/orders/1").header("RateLimit-Policy"))
                    .isEqualTo("\"everyone\";q=1000;w=60, \"orders\";q=10;w=1");
        }
    }

    @Test
    void aRouteWithAnUnknownPolicyStopsStartUpUnlessLimitsAreOff() {
        String settings =
                upstream() + "rate-limit.policies.orders.limit=1/minute\n" + route(0, "/**", "RateLimit=order");
        assertThatThrownBy(() -> new App(stack, "none", settings))
                .hasMessageContaining("route-0")
                .hasMessageContaining("orders");
        try (App off = new App(stack, "none", settings + "rate-limit.enabled=false")) {
            assertThat(off.statuses(2, "/any")).containsOnly(200);
        }
    }
}
