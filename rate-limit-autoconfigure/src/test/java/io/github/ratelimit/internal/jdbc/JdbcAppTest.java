package io.github.ratelimit.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.RateLimitDataSource;
import io.github.ratelimit.Usage;
import io.github.ratelimit.testing.Eventually;
import io.github.ratelimit.testing.TestApp;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Applications that share a database, as their callers and operators see them. */
@ExtendWith(OutputCaptureExtension.class)
class JdbcAppTest {

    private final TestDatabase database = Vendor.POSTGRESQL.emptyDatabase();

    static class Pool {
        @Bean
        DataSource dataSource(Environment environment) {
            return TestDatabase.pool(environment.getRequiredProperty("spring.datasource.url"));
        }
    }

    static class Marked {
        @Bean(defaultCandidate = false)
        @RateLimitDataSource
        DataSource other() {
            return TestDatabase.pool("jdbc:h2:mem:marked");
        }
    }

    @RestController
    static class Anything {
        @GetMapping("/open/{name}")
        String answer() {
            return "ok";
        }
    }

    private TestApp start() {
        return TestApp.onTomcat(database.yaml() + """
                rate-limit.jdbc.initialize-schema: always
                rate-limit.policies:
                  api: { paths: /open/api, limit: 3/hour, quota: 100/month, concurrency: 7 }
                  login: { paths: /open/login, limit: 1/minute, ban: { after: 2/minute, duration: 1h } }
                management.endpoints.web.exposure.include: ratelimits, health
                management.endpoint.ratelimits.access: unrestricted
                management.endpoint.health.show-details: always
                """, Pool.class, Anything.class);
    }

    @Test
    void twoNodesShareCountsBansAndLiveChangesAndReportAnOutage(CapturedOutput output) {
        try (TestApp one = start();
                TestApp other = start()) {
            assertThat(one.statuses(2, "/open/api")).containsExactly(200, 200);
            assertThat(other.statuses(2, "/open/api")).containsExactly(200, 429);

            assertThat(one.post(
                                    "/actuator/ratelimits/api",
                                    "{\"limit\":\"5/hour\"}",
                                    "Content-Type",
                                    "application/json")
                            .status())
                    .isEqualTo(200);
            Eventually.holds(() -> assertThat(other.limiter().usage("api", "192.0.2.1"))
                    .extracting(Usage::limit)
                    .contains(5L));
            assertThat(other.statuses(3, "/open/api")).containsExactly(200, 200, 429);

            assertThat(one.statuses(4, "/open/login")).containsExactly(200, 429, 429, 429);
            Eventually.holds(() -> assertThat(
                            other.limiter().tryAcquire("login", "127.0.0.1").retryAfter())
                    .isEqualTo(Duration.ofHours(1)));

            assertThat(one.get("/actuator/health/rateLimit").body()).contains("\"UP\"", "\"jdbc\":\"up\"");
            assertThat(one.bean(MeterRegistry.class).getMeters())
                    .extracting(meter -> meter.getId().getName())
                    .contains(
                            "ratelimit.jdbc.calls",
                            "ratelimit.jdbc.up",
                            "ratelimit.jdbc.outages",
                            "ratelimit.jdbc.fallbacks",
                            "ratelimit.jdbc.remembered");

            database.sql.execute("ALTER TABLE rate_limit_state ADD CONSTRAINT broken CHECK (false) NOT VALID");
            assertThat(one.allowed(1, "api", "192.0.2.1")).isEqualTo(1);
            assertThat(one.get("/actuator/health/rateLimit").body()).contains("\"UP\"", "\"jdbc\":\"down\"", "broken");
            database.sql.execute("ALTER TABLE rate_limit_state DROP CONSTRAINT broken");
            Eventually.holds(() -> assertThat(output).contains("The database failed: ", "The database answers again"));
        }
    }

    @Test
    void theSettingsOfAStoreThatIsNotChosenAreNamed(CapturedOutput output) {
        TestApp.withoutWeb(database.yaml() + "rate-limit.redis.secret: pepper", Marked.class)
                .close();
        assertThat(output)
                .containsOnlyOnce("rate-limit.redis.secret has no effect: rate-limit.store is jdbc")
                .doesNotContain("@RateLimitDataSource");

        TestApp.withoutWeb("rate-limit.policies.api.limit: 1/s", Marked.class).close();
        assertThat(output).containsOnlyOnce("@RateLimitDataSource has no effect");
    }
}
