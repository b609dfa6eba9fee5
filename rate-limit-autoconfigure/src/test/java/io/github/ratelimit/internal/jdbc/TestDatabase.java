package io.github.ratelimit.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.config.RateLimitProperties.SchemaInitialization;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.store.MemoryBudget;
import io.github.ratelimit.internal.store.shared.StoreOptions;
import io.github.ratelimit.internal.support.Meters;
import io.github.ratelimit.testing.Eventually;
import io.github.ratelimit.testing.TestAllowance;
import io.github.ratelimit.testing.TestStore;
import io.github.ratelimit.testing.database.DatabaseServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** One database, and the stores of a fleet that shares it. */
final class TestDatabase implements AutoCloseable {

    /** For tests in which the database answers: a busy machine must not look like an outage. */
    static final Duration PATIENT = Duration.ofSeconds(30);

    /** For tests that wait a timeout out. */
    static final Duration BRIEF = Duration.ofMillis(500);

    final String url;
    final JdbcTemplate sql;
    final AtomicLong outages = new AtomicLong();
    final AtomicLong fallbacks = new AtomicLong();

    private final List<TestStore> stores = new CopyOnWriteArrayList<>();

    TestDatabase(String url) {
        this.url = url;
        this.sql = new JdbcTemplate(new DriverManagerDataSource(url, DatabaseServer.USER, DatabaseServer.PASSWORD));
    }

    /** Returns a pool that has not started. */
    static HikariDataSource pool(String url) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setUsername(DatabaseServer.USER);
        pool.setPassword(DatabaseServer.PASSWORD);
        return pool;
    }

    static StoreOptions options(Duration timeout) {
        return new StoreOptions("shop", null, timeout, false);
    }

    Connection connect() throws SQLException {
        return sql.getDataSource().getConnection();
    }

    /** Returns the settings of an application on this database. */
    String yaml() {
        return """
                spring.application.name: shop
                spring.datasource: { url: "%s", username: %s, password: %s }
                rate-limit.store: jdbc
                rate-limit.jdbc.timeout: 30s
                """.formatted(url, DatabaseServer.USER, DatabaseServer.PASSWORD);
    }

    TestStore start(RateLimitClock clock) {
        return awaitUp(start(clock, options(PATIENT)));
    }

    TestStore start(RateLimitClock clock, StoreOptions options) {
        return start(pool(url), clock, options);
    }

    TestStore start(DataSource dataSource, RateLimitClock clock, StoreOptions options) {
        MemoryBudget budget = MemoryBudget.of(null, 10_000, 10_000).forSharedStore();
        TestStore store = new TestStore(JdbcRemote.openStore(
                dataSource, options, SchemaInitialization.ALWAYS, clock, budget, new Meters() {
                    @Override
                    public Count counter(String name, String description, String... tags) {
                        AtomicLong count = name.endsWith("outages")
                                ? outages
                                : name.endsWith("fallbacks") ? fallbacks : new AtomicLong();
                        return new Count() {
                            @Override
                            public void increment() {
                                count.incrementAndGet();
                            }

                            @Override
                            public long value() {
                                return count.get();
                            }
                        };
                    }
                }));
        stores.add(store);
        return store;
    }

    static TestStore awaitUp(TestStore store) {
        Eventually.holds(() -> assertThat(store.isUp())
                .as("up; last failure: %s", store.failure())
                .isTrue());
        return store;
    }

    void awaitLockWait(Vendor vendor) {
        Eventually.holds(() -> assertThat(sql.queryForObject(vendor.countOfLockWaits(), Long.class))
                .isPositive());
    }

    static long used(TestAllowance allowance, Key key) {
        return allowance.peek(key, 0, 0).status(0).used();
    }

    /** Returns the ids of the rows that hold clients' states. */
    List<String> states() {
        return sql.queryForList("SELECT id FROM rate_limit_state WHERE id NOT LIKE '%@%' ORDER BY id", String.class);
    }

    @Override
    public void close() {
        stores.forEach(TestStore::close);
    }
}
