package io.github.ratelimit.internal.jdbc;

import static io.github.ratelimit.testing.TestApp.mistake;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ratelimit.internal.store.Store;
import io.github.ratelimit.testing.ManualClock;
import io.github.ratelimit.testing.TestApp;
import io.github.ratelimit.testing.TestStore;
import io.github.ratelimit.testing.database.DatabaseServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.mockito.Mockito;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.flyway.autoconfigure.FlywayAutoConfiguration;
import org.springframework.boot.liquibase.autoconfigure.LiquibaseAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

/** How an application comes by its table, and what stops it from starting. */
class JdbcStartUpTest {

    private static final String POLICY = "rate-limit.policies.api.quota: 2/day\n";
    private static final String ON_H2 = "spring.application.name: shop\nrate-limit.store: jdbc\n" + POLICY;
    private static final String ALWAYS = "rate-limit.jdbc.initialize-schema: always\n";

    @TempDir
    Path directory;

    @ImportAutoConfiguration(FlywayAutoConfiguration.class)
    static class WithFlyway {}

    @ImportAutoConfiguration(LiquibaseAutoConfiguration.class)
    static class WithLiquibase {}

    private static TestApp start(String yaml, Class<?>... beans) {
        return TestApp.withoutWeb(
                yaml,
                Stream.concat(Arrays.stream(beans), Stream.of(BootDataSource.class))
                        .toArray(Class<?>[]::new));
    }

    private static void assertCountsIn(TestDatabase database, String yaml, Class<?>... beans) {
        try (TestApp app = start(database.yaml() + POLICY + yaml, beans)) {
            assertThat(app.allowed(3, "api", "alice")).isEqualTo(2);
            assertThat(database.states()).hasSize(1);
        }
    }

    private static String scriptOf(Vendor vendor) {
        return Database.valueOf(vendor.name()).script();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "spring.datasource.url: jdbc:h2:mem:lasts-while-connected"})
    void h2InMemoryNeedsNoSetUp(String yaml) {
        try (TestApp app = start(ON_H2 + yaml)) {
            assertThat(app.allowed(3, "api", "alice")).isEqualTo(2);
            assertThat(app.bean(Store.class).isUp()).isTrue();
            assertThat(app.counted("ratelimit.jdbc.fallbacks")).isZero();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB", "H2"})
    void aMissingTableStopsStartUpAndNamesTheScript(Vendor vendor) {
        String never = vendor == Vendor.H2 ? "rate-limit.jdbc.initialize-schema: never" : "";
        assertThat(mistake(() -> start(vendor.emptyDatabase().yaml() + never)))
                .contains("has no table rate_limit_state", scriptOf(vendor), "initialize-schema to always");
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aDatabaseInMemoryIsNamedInAWarning(CapturedOutput output) {
        start(ON_H2).close();
        assertThat(output).contains("Rate limits are kept in H2", "namespace 'shop'", "other instances do not share");
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB", "H2"})
    void aTableWithoutAPrimaryKeyStopsStartUp(Vendor vendor) {
        TestDatabase database = vendor.emptyDatabase();
        database.sql.execute("CREATE TABLE rate_limit_state (id VARCHAR(255), state TEXT, expires_at BIGINT)");
        assertThat(mistake(() -> start(database.yaml()))).contains("no primary key", scriptOf(vendor));
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB", "H2"})
    void flywayCreatesTheTableFirst(Vendor vendor) throws IOException {
        Files.write(
                directory.resolve("V1__rate_limit.sql"),
                new ClassPathResource(scriptOf(vendor)).getContentAsByteArray());
        assertCountsIn(
                vendor.emptyDatabase(),
                "rate-limit.jdbc.initialize-schema: never\nspring.flyway.locations: filesystem:" + directory,
                WithFlyway.class);
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB", "H2"})
    void liquibaseCreatesTheTableFirst(Vendor vendor) {
        assertCountsIn(vendor.emptyDatabase(), """
                rate-limit.jdbc.initialize-schema: never
                spring.liquibase: { change-log: "classpath:including-changelog.yaml", analytics-enabled: false }
                """, WithLiquibase.class);
    }

    @Test
    void springBootsSqlScriptsRunFirst() {
        assertCountsIn(
                Vendor.POSTGRESQL.emptyDatabase(),
                "spring.sql.init: { mode: always, schema-locations: 'classpath:" + scriptOf(Vendor.POSTGRESQL) + "' }");
    }

    @ParameterizedTest
    @EnumSource
    void nodesThatStartAtOnceAllFindOrCreateTheTable(Vendor vendor) {
        try (TestDatabase database = vendor.emptyDatabase()) {
            CyclicBarrier together = new CyclicBarrier(6);
            List<FutureTask<TestStore>> nodes = Stream.generate(() -> new FutureTask<>(() -> {
                        together.await();
                        return database.start(new ManualClock());
                    }))
                    .limit(together.getParties())
                    .toList();
            nodes.forEach(node -> new Thread(node).start());
            assertThat(nodes).allSatisfy(node -> assertThat(node.get().isUp()).isTrue());
            assertThat(database.outages).hasValue(0);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB"})
    void eachMissingGrantStopsStartUpAndTheFourTogetherSuffice(Vendor vendor) {
        TestDatabase database = vendor.emptyDatabase();
        database.start(new ManualClock()).close();
        database.sql.execute(
                vendor == Vendor.POSTGRESQL ? "CREATE USER app PASSWORD 'x'" : "CREATE USER app IDENTIFIED BY 'x'");
        String yaml = database.yaml().replace("username: admin, password: admin-password", "username: app, password: x")
                + POLICY;
        List<String> rights = List.of("SELECT", "INSERT", "UPDATE", "DELETE");
        database.sql.execute("GRANT " + String.join(", ", rights) + " ON rate_limit_state TO app");
        for (String right : rights) {
            database.sql.execute("REVOKE " + right + " ON rate_limit_state FROM app");
            assertThat(mistake(() -> start(yaml)))
                    .as(right)
                    .contains("GRANT SELECT, INSERT, UPDATE, DELETE ON rate_limit_state");
            database.sql.execute("GRANT " + right + " ON rate_limit_state TO app");
        }
        try (TestApp app = start(yaml + ALWAYS)) {
            assertThat(app.allowed(3, "api", "alice")).isEqualTo(2);
            assertThat(database.states()).hasSize(1);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB"})
    void aWrongPasswordStopsStartUpAndIsNotShown(Vendor vendor) {
        assertThat(mistake(() -> start(vendor.emptyDatabase().yaml().replace(DatabaseServer.PASSWORD, "hunter2"))))
                .contains("refuses the connection")
                .doesNotContain("hunter2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            POSTGRESQL | read-only: true
            POSTGRESQL | connection-init-sql: SET default_transaction_read_only = on
            MARIADB    | read-only: true
            MARIADB    | connection-init-sql: SET SESSION TRANSACTION READ ONLY
            """)
    void aReadOnlyConnectionStopsStartUp(Vendor vendor, String setting) {
        TestDatabase database = vendor.emptyDatabase();
        database.start(new ManualClock()).close();
        assertThat(mistake(() -> start(database.yaml() + "spring.datasource.hikari." + setting)))
                .contains("the connection is read-only", "@RateLimitDataSource");
    }

    @Test
    void aTableOfAnotherShapeStopsStartUp() {
        TestDatabase database = Vendor.POSTGRESQL.emptyDatabase();
        database.sql.execute("CREATE TABLE rate_limit_state (id bigint, state bytea)");
        assertThat(mistake(() -> start(database.yaml() + ALWAYS))).contains("expires_at", scriptOf(Vendor.POSTGRESQL));
    }

    static class OnOracle {
        @Bean
        DataSource dataSource() throws SQLException {
            DataSource dataSource = Mockito.mock(DataSource.class, Mockito.RETURNS_DEEP_STUBS);
            DatabaseMetaData metaData = dataSource.getConnection().getMetaData();
            Mockito.when(metaData.getDatabaseProductName()).thenReturn("Oracle");
            Mockito.when(metaData.getDatabaseProductVersion()).thenReturn("23.4");
            return dataSource;
        }
    }

    @Test
    void anUnsupportedDatabaseOrVersionStopsStartUp() {
        assertThat(mistake(() -> TestApp.withoutWeb(ON_H2, OnOracle.class)))
                .contains("Oracle 23.4", "Use PostgreSQL 12");
        assertThatThrownBy(() -> Database.of("MySQL", "5.7.44-log")).hasMessageContaining("MySQL 5.7.44");
        assertThatThrownBy(() -> Database.of("MariaDB", "10.5.2-MariaDB")).hasMessageContaining("not supported");
        assertThat(Database.of("MySQL", "5.5.5-10.11.6-MariaDB-0+deb12u1")).isEqualTo(Database.MARIADB);
        assertThat(Database.of("PostgreSQL", "18beta1")).isEqualTo(Database.POSTGRESQL);
    }

    static class TwoDataSources {
        @Bean
        DataSource orders() {
            return TestDatabase.pool("jdbc:h2:mem:orders");
        }

        @Bean
        DataSource reports() {
            return TestDatabase.pool("jdbc:h2:mem:reports");
        }
    }

    static class ByTenant {
        @Bean
        DataSource dataSource() {
            AbstractRoutingDataSource routing = new AbstractRoutingDataSource() {
                @Override
                protected Object determineCurrentLookupKey() {
                    return null;
                }
            };
            routing.setTargetDataSources(Map.of("acme", TestDatabase.pool("jdbc:h2:mem:acme")));
            return routing;
        }
    }

    @Test
    void thereMustBeOneDataSourceThatWorksOutsideARequest() {
        assertThat(mistake(() -> TestApp.withoutWeb(ON_H2))).contains("no DataSource bean", "spring-boot-starter-jdbc");
        assertThat(mistake(() -> start(ON_H2, TwoDataSources.class)))
                .contains("2 DataSource beans", "@RateLimitDataSource");
        assertThat(mistake(() -> start(ON_H2, ByTenant.class))).contains("default target", "@RateLimitDataSource");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            rate-limit.jdbc.timeout: 2m                   | Use 1ms to 1m
            rate-limit.jdbc.initialize-schema: sometimes  | embedded
            """)
    void aBadSettingStopsStartUp(String setting, String fix) {
        assertThat(mistake(() -> start(ON_H2 + setting))).contains(fix);
    }

    @Test
    void theLongestNamespaceFitsTheTable() {
        try (TestApp app = start(ON_H2 + "rate-limit.jdbc.namespace: " + "n".repeat(180))) {
            assertThat(app.allowed(3, "api", "alice")).isEqualTo(2);
            assertThat(app.counted("ratelimit.jdbc.outages")).isZero();
        }
        assertThat(mistake(() -> start(ON_H2 + "rate-limit.jdbc.namespace: " + "n".repeat(181))))
                .contains("shorter name");
    }
}
