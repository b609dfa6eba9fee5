package io.github.ratelimit.internal.jdbc;

import static io.github.ratelimit.internal.jdbc.TestDatabase.PATIENT;
import static io.github.ratelimit.internal.jdbc.TestDatabase.options;
import static io.github.ratelimit.internal.jdbc.TestDatabase.used;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import io.github.ratelimit.internal.config.ConfigurationMistake;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Quota;
import io.github.ratelimit.internal.store.StoreContract;
import io.github.ratelimit.testing.Eventually;
import io.github.ratelimit.testing.ManualClock;
import io.github.ratelimit.testing.TestAllowance;
import io.github.ratelimit.testing.TestStore;
import io.github.ratelimit.testing.database.DatabaseServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.support.TransactionTemplate;

/** How the store stands to the application's pool and its transactions. */
class JdbcConnectionsTest {

    private static final Key KEY = new Key("ip", "203.0.113.9");
    private static final List<Limit> DAILY = List.of(StoreContract.quota(1_000, Quota.Unit.DAY));

    private final ManualClock clock = new ManualClock();
    private final TestDatabase database = Vendor.POSTGRESQL.emptyDatabase();
    private final HikariDataSource pool = TestDatabase.pool(database.url);

    @AfterEach
    void stop() {
        database.close();
        pool.close();
        assertThat(database.fallbacks).hasValue(0);
    }

    private void endSessionsOtherThan(int pid) {
        database.sql.queryForList(
                "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = current_database() AND pid NOT IN (?, pg_backend_pid())",
                pid);
    }

    private DataSource wrapped(String how) {
        AbstractRoutingDataSource routing = new AbstractRoutingDataSource() {
            @Override
            protected Object determineCurrentLookupKey() {
                return null;
            }
        };
        routing.setTargetDataSources(Map.of());
        routing.setDefaultTargetDataSource(pool);
        routing.afterPropertiesSet();
        return switch (how) {
            case "lazy" -> new LazyConnectionDataSourceProxy(pool);
            case "transaction-aware" -> new TransactionAwareDataSourceProxy(pool);
            case "routing" -> new LazyConnectionDataSourceProxy(routing);
            default -> pool;
        };
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "lazy", "transaction-aware", "routing"})
    void aChargeOutlastsARollbackWhileTheApplicationHoldsItsOnlyConnection(String how) {
        pool.setMaximumPoolSize(1);
        pool.setAutoCommit(false);
        DataSource dataSource = wrapped(how);
        TestStore node = database.start(dataSource, clock, options(PATIENT));
        TestAllowance allowance = node.open("p", DAILY);

        new TransactionTemplate(new DataSourceTransactionManager(dataSource)).executeWithoutResult(transaction -> {
            int applications = new JdbcTemplate(dataSource).queryForObject("SELECT pg_backend_pid()", Integer.class);
            allowance.reserve(KEY, 1, 0);
            endSessionsOtherThan(applications);
            allowance.reserve(KEY, 1, 0);
            assertThat(node.store().liveChanges().read()).isEmpty();
            transaction.setRollbackOnly();
        });

        assertThat(used(database.start(clock).open("p", DAILY), KEY)).isEqualTo(2);
    }

    @Test
    void thePoolsSchemaAndDriverPropertiesApply() {
        database.sql.execute("CREATE SCHEMA limits");
        pool.setSchema("limits");
        pool.addDataSourceProperty("ApplicationName", "shop");
        database.start(pool, clock, options(PATIENT)).open("p", DAILY).reserve(KEY, 1, 0);

        assertThat(database.sql.queryForList("SELECT id FROM limits.rate_limit_state WHERE id NOT LIKE '%@%'"))
                .hasSize(1);
        assertThat(database.sql.queryForList("SELECT 1 FROM pg_stat_activity WHERE application_name = 'shop'"))
                .isNotEmpty();
    }

    @Test
    void aPoolThatNamesADataSourceClassServesToo() {
        pool.setJdbcUrl(null);
        pool.setDataSourceClassName("org.postgresql.ds.PGSimpleDataSource");
        pool.addDataSourceProperty("url", database.url);
        database.start(pool, clock, options(PATIENT)).open("p", DAILY).reserve(KEY, 1, 0);

        assertThat(database.states()).hasSize(1);
        assertThat(pool.isRunning()).isFalse();
    }

    @Test
    void aNewConnectionUsesTheCredentialsOfThatMoment() {
        database.sql.execute("CREATE USER rotating SUPERUSER PASSWORD 'first'");
        pool.setCredentials(Credentials.of("rotating", "first"));
        TestAllowance allowance = database.start(pool, clock, options(PATIENT)).open("p", DAILY);

        database.sql.execute("ALTER USER rotating PASSWORD 'second'");
        pool.getHikariConfigMXBean().setPassword("second");
        endSessionsOtherThan(0);
        assertThat(allowance.reserve(KEY, 1, 0).status(0).used()).isEqualTo(1);

        database.sql.execute("ALTER USER rotating PASSWORD 'third'");
        pool.setCredentialsProvider(() -> Credentials.of("rotating", "third"));
        endSessionsOtherThan(0);
        assertThat(allowance.reserve(KEY, 1, 0).status(0).used()).isEqualTo(2);
    }

    private static org.apache.tomcat.jdbc.pool.DataSource tomcatPool(String url, int size) throws SQLException {
        var pool = new org.apache.tomcat.jdbc.pool.DataSource();
        pool.setUrl(url);
        pool.setDriverClassName(DriverManager.getDriver(url).getClass().getName());
        pool.setUsername(DatabaseServer.USER);
        pool.setPassword(DatabaseServer.PASSWORD);
        pool.setInitialSize(0);
        pool.setMinIdle(0);
        pool.setMaxActive(size);
        pool.setMaxWait(100);
        return pool;
    }

    @Test
    void anotherPoolLendsOneConnectionAndGetsItBackAsItWas() throws SQLException {
        var tomcat = tomcatPool(Vendor.MARIADB.emptyDatabase().url, 2);
        TestStore node = database.start(tomcat, clock, options(PATIENT));
        Eventually.holds(() -> assertThat(tomcat.getActive()).isEqualTo(1));
        try (Connection applications = tomcat.getConnection()) {
            assertThat(node.open("p", DAILY).reserve(KEY, 1, 0).isTaken()).isTrue();
            assertThat(node.store().liveChanges().read()).isEmpty();
            node.close();
            Eventually.holds(() -> assertThat(tomcat.getActive()).isEqualTo(1));

            try (Connection returned = tomcat.getConnection()) {
                assertThat(List.of(applications, returned)).allSatisfy(connection -> {
                    assertThat(connection.getAutoCommit()).isTrue();
                    assertThat(connection.getTransactionIsolation()).isEqualTo(Connection.TRANSACTION_REPEATABLE_READ);
                    assertThat(Sql.queryNumber(connection, "SELECT @@innodb_lock_wait_timeout"))
                            .isEqualTo(50);
                });
            }
        } finally {
            tomcat.close(true);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "PGBOUNCER"})
    void theStoresSettingsNeverReachTheApplication(Vendor vendor) throws SQLException {
        var tomcat = tomcatPool(vendor.emptyDatabase().url, 2);
        TestStore node = database.start(tomcat, clock, options(PATIENT));
        Eventually.holds(() -> assertThat(tomcat.getActive()).isEqualTo(1));
        try (Connection applications = tomcat.getConnection()) {
            assertThat(node.open("p", DAILY).reserve(KEY, 1, 0).isTaken()).isTrue();
            node.close();
            Eventually.holds(() -> assertThat(tomcat.getActive()).isEqualTo(1));

            try (Connection returned = tomcat.getConnection()) {
                assertThat(List.of(applications, returned)).allSatisfy(connection -> {
                    JdbcTemplate sql = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
                    assertThat(sql.queryForObject("SHOW enable_seqscan", String.class))
                            .isEqualTo("on");
                    assertThat(sql.queryForObject("SHOW lock_timeout", String.class))
                            .isEqualTo("0");
                });
            }
        } finally {
            tomcat.close(true);
        }
    }

    @Test
    void anotherPoolThatHasOnlyOneConnectionStopsStartUp() throws SQLException {
        var tomcat = tomcatPool(database.url, 1);
        assertThatThrownBy(() -> database.start(tomcat, clock, options(PATIENT)))
                .isInstanceOf(ConfigurationMistake.class)
                .hasMessageContaining("Make the pool larger");
        tomcat.close(true);
    }
}
