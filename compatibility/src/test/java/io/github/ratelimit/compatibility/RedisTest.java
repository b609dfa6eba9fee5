package io.github.ratelimit.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.RateLimiter;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.test.util.ReflectionTestUtils;

/** The Redis store on this Spring Boot version's own connection settings, clients and health types. */
class RedisTest {

    @EnableAutoConfiguration
    static class App {}

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void twoApplicationsShareALimit(String client) throws IOException {
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        Process redis = new ProcessBuilder(
                        System.getenv().getOrDefault("REDIS_SERVER", "redis-server"),
                        "--bind",
                        "127.0.0.1",
                        "--port",
                        "" + port,
                        "--save",
                        "",
                        "--requirepass",
                        "secret")
                .start();
        try {
            assertThat(redis.inputReader().lines().anyMatch(line -> line.contains("Ready to accept connections")))
                    .isTrue();
            ApplicationContextRunner app = new ApplicationContextRunner()
                    .withUserConfiguration(App.class)
                    .withPropertyValues(
                            "spring.application.name=shop",
                            "spring.data.redis.client-type=" + client,
                            "spring.data.redis.url=redis://:secret@127.0.0.1:" + port + "/2",
                            "rate-limit.store=redis",
                            "rate-limit.redis.timeout=30s",
                            "rate-limit.policies.api.limit=3/hour");
            app.run(one -> app.run(two -> {
                assertThat(allowed(one, 2) + allowed(two, 2)).isEqualTo(3);
                Object health = ReflectionTestUtils.invokeMethod(one.getBean("rateLimitHealthIndicator"), "health");
                assertThat(health).hasToString("UP {redis=up}");
            }));
        } finally {
            redis.destroyForcibly();
        }
    }

    private static long allowed(BeanFactory app, int calls) {
        RateLimiter limiter = app.getBean(RateLimiter.class);
        return IntStream.range(0, calls)
                .filter(call -> limiter.tryAcquire("api", "203.0.113.9").allowed())
                .count();
    }
}
