package io.github.ratelimit.internal.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.Decision;
import io.github.ratelimit.autoconfigure.RateLimitAutoConfiguration;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.store.Mutation;
import io.github.ratelimit.internal.store.Store;
import io.github.ratelimit.testing.Reply;
import io.github.ratelimit.testing.TestApp;
import io.github.ratelimit.testing.TestStore;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulRedisConnection;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@ExtendWith(OutputCaptureExtension.class)
class RedisAppTest {

    static class Connection {

        @Bean
        LettuceConnectionFactory redisConnectionFactory(org.springframework.core.env.Environment environment) {
            return new LettuceConnectionFactory(
                    RedisServer.HOST, environment.getRequiredProperty("redis-port", Integer.class));
        }
    }

    @RestController
    static class Anything {

        @GetMapping("/open/{name}")
        String answer() {
            return "ok";
        }
    }

    private final RedisServer redis = new RedisServer();

    @AfterEach
    void stopRedis() {
        redis.close();
    }

    private TestApp start(String policies) {
        return TestApp.onTomcat("""
                redis-port: %d
                spring.application.name: shop
                management.endpoint.health.show-details: always
                rate-limit:
                  store: Redis
                  redis.timeout: 30s
                  policies:
                """.formatted(redis.port) + policies.indent(4), Connection.class, Anything.class);
    }

    @Test
    void aCallerThatOnlyTheOutageRefusesIsToldToComeBackSoonAndEarnsNoBan(CapturedOutput output) {
        String policies = """
        fresh: { paths: /open/fresh, quota: 10/month, ban: { after: 2/hour, duration: 1d } }
        spent: { paths: /open/spent, quota: 1/month }
        """;
        try (TestApp other = start(policies);
                TestApp app = start(policies)) {
            assertThat(app.statuses(2, "/open/spent")).containsExactly(200, 429);
            redis.tell(jedis -> jedis.configSet("maxmemory", "1"));

            assertThat(app.statuses(9, "/open/fresh")).containsExactly(200, 200, 200, 200, 200, 429, 429, 429, 429);
            Reply refused = app.get("/open/fresh");
            assertThat(refused.header("Retry-After")).isEqualTo("10");
            assertThat(refused.body()).contains("this server's part of it is used up");
            assertThat(app.get("/open/spent").header("Retry-After"))
                    .isEqualTo("" + Duration.ofDays(31).toSeconds());
            assertThat(other.get("/open/fresh").status()).isEqualTo(200);
            other.close();
            assertThat(output).contains("the counts of 1 clients and 0 blocks are lost");

            redis.tell(jedis -> jedis.configSet("maxmemory", "0"));
            Nodes.awaitUp(new TestStore(app.bean(Store.class)));
            assertThat(app.get("/open/fresh").status()).isEqualTo(200);
        }
    }

    @Test
    void eachPolicyFollowsItsSettingInAnOutageAndHealthStaysUp() {
        try (TestApp app = start("""
                local: { paths: /open/local, limit: 2/hour }
                allow: { paths: /open/allow, limit: 2/hour, on-store-failure: allow }
                deny: { paths: /open/deny, quota: 2/month, on-store-failure: deny, ban: { after: 1/hour, duration: 1h } }
                shadow: { paths: /open/**, limit: 2/hour, on-store-failure: deny, mode: shadow }
                """)) {
            assertThat(app.get("/actuator/health").body()).contains("\"rateLimit\":{", "\"redis\":\"up\"");
            redis.tell(jedis -> jedis.configSet("maxmemory", "1"));

            assertThat(app.statuses(3, "/open/local")).containsExactly(200, 200, 429);
            assertThat(app.statuses(3, "/open/allow")).containsOnly(200);
            assertThat(app.get("/open/allow").rateLimitFields()).isEmpty();
            assertThat(app.statuses(2, "/open/deny")).containsOnly(503);
            Decision unchecked = app.limiter().tryAcquire("deny", "k");
            assertThat(unchecked.allowed()).isFalse();
            assertThat(unchecked.remaining()).isZero();
            Reply denied = app.get("/open/deny");
            assertThat(denied.header("Retry-After")).isEqualTo("1");
            assertThat(denied.body()).contains("#temporary-reduced-capacity", "\"status\":503", "[\"deny\"]");

            Reply health = app.get("/actuator/health");
            assertThat(health.status()).isEqualTo(200);
            assertThat(health.body()).contains("\"redis\":\"down\"", "OOM");
            assertThat(app.counted("ratelimit.redis.fallbacks", "action", "allow"))
                    .isEqualTo(4);
            assertThat(app.counted("ratelimit.redis.outages")).isEqualTo(1);
            MeterRegistry meters = app.bean(MeterRegistry.class);
            assertThat(meters.get("ratelimit.redis.up").gauge().value()).isZero();
            assertThat(meters.get("ratelimit.redis.calls").timer().count()).isPositive();

            redis.tell(jedis -> jedis.configSet("maxmemory", "0"));
            Nodes.awaitUp(new TestStore(app.bean(Store.class)));
            assertThat(app.statuses(3, "/open/deny")).containsExactly(200, 200, 429);
        }
    }

    @Test
    void aSpentClientsFloodReachesRedisUnderNoPolicy() {
        try (TestApp app = start("""
                a-wide: { paths: /open/two, key: "header:X-Team", limit: 1000/hour }
                b-tight: { paths: /open/two, key: "header:X-User", limit: 2/hour }
                c-all: { paths: /open/two, key: global, limit: 1000/hour }
                keyed: { paths: /open/key, key: api-key, limit: 2/hour }
                """)) {
            String[] caller = {"X-Team", "red", "X-User", "alice", "X-API-Key", "spent-on-another-node"};
            app.allowed(2, "keyed", "spent-on-another-node");
            assertThat(app.statuses(4, "/open/two", caller)).containsExactly(200, 200, 429, 429);
            assertThat(app.get("/open/key", caller).status()).isEqualTo(429);
            long before = redis.scriptCalls();
            assertThat(app.statuses(40, "/open/two", caller)).containsOnly(429);
            assertThat(app.statuses(40, "/open/key", caller)).containsOnly(429);
            // A heartbeat, and looks for live changes, may fall in between.
            assertThat(redis.scriptCalls() - before).isLessThan(10);
            assertThat(app.used("a-wide", "red")).containsExactly(2L);
            assertThat(app.counted("ratelimit.redis.remembered")).isGreaterThanOrEqualTo(160);
        }
    }

    @Test
    void aMadeUpKeyCostsOneRoundTripOnceItsAddressIsOutOfGuesses() {
        try (TestApp app = start("keyed: { paths: /open/key, key: api-key, limit: 2/hour }")) {
            app.bean(Store.class)
                    .apply(new Mutation.Block("keyed/rejected", new Key("ip", "127.0.0.1"), Micros.HOUR))
                    .join();
            assertThat(app.get("/open/key", "X-API-Key", "first").status()).isEqualTo(429);
            long before = redis.scriptCalls();
            IntStream.range(0, 50)
                    .forEach(i -> assertThat(app.get("/open/key", "X-API-Key", "made-up-" + i)
                                    .status())
                            .isEqualTo(429));
            // Each key's proof is looked for. A heartbeat, and looks for live changes, may fall in between.
            assertThat(redis.scriptCalls() - before).isLessThan(60);
        }
    }

    @Test
    void allPoliciesOfAStageShareOneRoundTrip() {
        try (TestApp app = start("""
        a: { paths: /open/three, limit: 1000/hour }
        b: { paths: /open/three, key: "header:X-Team", quota: 1000/month }
        c: { paths: /open/three, key: global, limit: 1000/hour }
        """)) {
            long before = redis.scriptCalls();
            assertThat(app.statuses(50, "/open/three", "X-Team", "red")).containsOnly(200);
            // A heartbeat, and looks for live changes, may fall in between.
            assertThat(redis.scriptCalls() - before).isBetween(50L, 60L);
        }
    }

    @Test
    void settleAndAcquireAsyncDoNotHoldUpTheClientsEventLoop() {
        try (TestApp app = start("tokens: { key: user, limit: 100/hour }")) {
            Decision estimate = app.limiter().tryAcquire("tokens", "ann", 10);
            RedisClient client =
                    (RedisClient) app.bean(LettuceConnectionFactory.class).getRequiredNativeClient();
            try (StatefulRedisConnection<String, String> connection = client.connect()) {
                // Redis can answer nothing from here on, so a call that waited for it would never return.
                CompletableFuture<CompletionStage<Decision>> inCallback = connection
                        .async()
                        .blpop(0, "go")
                        .thenApply(popped -> {
                            assertThat(Thread.currentThread().getName()).startsWith("lettuce-");
                            redis.freeze();
                            estimate.settle(30);
                            return app.limiter().acquireAsync("tokens", "ann", 1, Duration.ZERO);
                        })
                        .toCompletableFuture();
                redis.tell(jedis -> jedis.lpush("go", "now"));
                CompletableFuture<Decision> next = inCallback.join().toCompletableFuture();
                assertThat(next).isNotDone();
                redis.thaw();
                assertThat(next.join().remaining()).isEqualTo(69);
            }
            assertThat(app.counted("ratelimit.redis.outages")).isZero();
        }
    }

    @Test
    void refusalsOnTwoNodesEarnOneBanAndOneResetEndsIt() {
        String yaml = """
                redis-port: %d
                rate-limit:
                  store: redis
                  redis: { namespace: shop, secret: pepper, timeout: 30s }
                  policies.login: { key: user, limit: 1/hour, ban: { after: 2/hour, duration: 1d } }
                """.formatted(redis.port);
        try (TestApp one = TestApp.withoutWeb(yaml, Connection.class);
                TestApp two = TestApp.withoutWeb(yaml, Connection.class)) {
            assertThat(one.allowed(2, "login", "alice")).isEqualTo(1);
            assertThat(two.limiter().tryAcquire("login", "alice").retryAfter()).isEqualTo(Duration.ofDays(1));
            one.clock.advanceSeconds(1);
            assertThat(one.limiter().tryAcquire("login", "alice").retryAfter())
                    .isEqualTo(Duration.ofDays(1).minusSeconds(1));
            one.limiter().reset("login", "alice");
            two.clock.advanceSeconds(1);
            assertThat(two.allowed(1, "login", "alice")).isEqualTo(1);
        }
    }

    @Test
    void whatIsMissingStopsStartUpWithTheLineToAdd() {
        assertThat(TestApp.mistake(() ->
                        TestApp.withoutWeb("rate-limit.store: redis\nredis-port: " + redis.port, Connection.class)))
                .contains("rate-limit.store", "spring.application.name: my-app", "rate-limit.redis.namespace");
        assertThat(TestApp.mistake(() -> TestApp.withoutWeb("rate-limit: { store: redis, redis.namespace: shop }")))
                .contains("no RedisConnectionFactory", "spring-boot-starter-data-redis");
        assertThat(TestApp.mistake(() -> TestApp.withoutWeb("rate-limit.redis.timeout: 0ms")))
                .contains("rate-limit.redis.timeout", "1ms to 1m");
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(RateLimitAutoConfiguration.class))
                .withClassLoader(new FilteredClassLoader("org.springframework.data.redis"))
                .withPropertyValues("rate-limit.store=redis")
                .run(context -> assertThat(context)
                        .getFailure()
                        .rootCause()
                        .hasMessageContaining("spring-boot-starter-data-redis"));
    }

    @Test
    void onKubernetesOnlyALocalStoreThatNobodyChoseIsLogged(CapturedOutput output) {
        TestApp.withoutWeb("spring.main.cloud-platform: kubernetes\nrate-limit.store: local")
                .close();
        TestApp.withoutWeb("rate-limit.mode: enforce").close();
        assertThat(output).doesNotContain("each pod");
        TestApp.withoutWeb("spring.main.cloud-platform: kubernetes").close();
        assertThat(output).containsOnlyOnce("each pod counts by itself");
    }
}
