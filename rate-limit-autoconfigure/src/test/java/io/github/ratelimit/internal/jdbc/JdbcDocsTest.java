package io.github.ratelimit.internal.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.github.ratelimit.RateLimitDataSource;
import io.github.ratelimit.testing.TestApp;
import io.github.ratelimit.testing.database.DatabaseServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.core.io.ClassPathResource;

class JdbcDocsTest {

    private static final Path MANUAL = Path.of("../docs/jdbc.md");

    /** The manual's bean, which a test below holds to its text. */
    static class AnotherDatabase {
        @Bean(defaultCandidate = false)
        @RateLimitDataSource
        @ConfigurationProperties("limits.datasource")
        HikariDataSource rateLimitDataSource() {
            return new HikariDataSource();
        }
    }

    private static String block(String language, String containing) throws IOException {
        return Pattern.compile("(?s)```" + language + "\\R(.*?)```")
                .matcher(Files.readString(MANUAL))
                .results()
                .map(match -> match.group(1))
                .filter(text -> text.contains(containing))
                .findFirst()
                .orElseThrow();
    }

    private static void assertCountsIn(TestDatabase database, TestApp app) {
        assertThat(app.allowed(2, "api", "alice")).isEqualTo(1);
        assertThat(database.states()).hasSize(1);
    }

    private static String runnable(String yaml, TestDatabase database) {
        return yaml.replaceAll("jdbc:postgresql:\\S+", database.url)
                        .replace("username: shop", "username: " + DatabaseServer.USER)
                + """
                LIMITS_PASSWORD: %s
                rate-limit.jdbc.timeout: 30s
                rate-limit.policies.api.limit: 1/hour
                """.formatted(DatabaseServer.PASSWORD);
    }

    @Test
    void theFirstExampleCountsInTheApplicationsDatabase() throws IOException {
        TestDatabase database = Vendor.POSTGRESQL.emptyDatabase();
        String login = "spring.datasource: { username: %s, password: %s }"
                .formatted(DatabaseServer.USER, DatabaseServer.PASSWORD);
        try (TestApp app =
                TestApp.withoutWeb(runnable(block("yaml", "db.internal"), database) + login, BootDataSource.class)) {
            assertCountsIn(database, app);
        }
    }

    @Test
    void aMarkedDataSourceHoldsTheCountsAndTheApplicationKeepsItsOwn() throws IOException {
        assertThat(Files.readString(
                        Path.of("src/test/java", getClass().getName().replace('.', '/') + ".java")))
                .containsIgnoringWhitespaces(block("java", "@RateLimitDataSource"));
        TestDatabase database = Vendor.POSTGRESQL.emptyDatabase();
        String yaml = runnable(block("yaml", "limits.datasource"), database) + "spring.application.name: shop";
        try (TestApp app = TestApp.withoutWeb(yaml, AnotherDatabase.class, BootDataSource.class)) {
            assertCountsIn(database, app);
            assertThat(app.bean(HikariDataSource.class).getJdbcUrl()).startsWith("jdbc:h2:mem:");
        }
    }

    @Test
    void theScriptsAndTheChangelogAreThoseThatStartUpIsTestedWith() throws IOException {
        assertThat(Files.readString(MANUAL))
                .contains(Arrays.stream(Database.values()).map(Database::script).toList());
        assertThat(block("yaml", "databaseChangeLog"))
                .isEqualTo(new ClassPathResource("including-changelog.yaml").getContentAsString(UTF_8));
    }
}
