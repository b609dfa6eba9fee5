package io.github.ratelimit.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.RateLimiter;
import java.sql.Connection;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.test.util.ReflectionTestUtils;

/** The JDBC store on this Spring Boot version's own pool, SQL scripts and health types. */
class JdbcTest {

    @EnableAutoConfiguration
    static class App {}

    @Test
    void twoApplicationsShareALimitWhileOneHoldsItsWholePool() {
        ApplicationContextRunner app = new ApplicationContextRunner()
                .withUserConfiguration(App.class)
                .withPropertyValues(
                        "spring.application.name=shop",
                        "spring.datasource.url=jdbc:h2:mem:shop",
                        "spring.datasource.hikari.maximum-pool-size=1",
                        "spring.sql.init.schema-locations=classpath:io/github/ratelimit/jdbc/schema-h2.sql",
                        "rate-limit.store=jdbc",
                        "rate-limit.jdbc.initialize-schema=never",
                        "rate-limit.jdbc.timeout=30s",
                        "rate-limit.policies.api.limit=1/hour");
        app.run(one -> app.run(two -> {
            try (Connection held = one.getBean(DataSource.class).getConnection()) {
                assertThat(one.getBean(RateLimiter.class)
                                .tryAcquire("api", "203.0.113.9")
                                .allowed())
                        .isTrue();
                assertThat(two.getBean(RateLimiter.class)
                                .tryAcquire("api", "203.0.113.9")
                                .allowed())
                        .isFalse();
            }
            Object health = ReflectionTestUtils.invokeMethod(one.getBean("rateLimitHealthIndicator"), "health");
            assertThat(health).hasToString("UP {jdbc=up}");
        }));
    }
}
