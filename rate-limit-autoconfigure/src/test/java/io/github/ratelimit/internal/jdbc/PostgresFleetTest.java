package io.github.ratelimit.internal.jdbc;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.store.shared.FleetContract;
import io.github.ratelimit.internal.store.shared.StoreOptions;
import io.github.ratelimit.testing.TestStore;
import org.springframework.jdbc.core.JdbcTemplate;

class PostgresFleetTest extends FleetContract {
    private static final TestDatabase DATABASE = Vendor.POSTGRESQL.emptyDatabase();
    private static final String NAME = DATABASE.sql.queryForObject("SELECT current_database()", String.class);
    private static final JdbcTemplate ADMIN =
            new TestDatabase(Vendor.POSTGRESQL.server().url("postgres")).sql;

    @Override
    protected TestStore startNode(RateLimitClock clock, StoreOptions options) {
        return DATABASE.start(clock, options);
    }

    @Override
    protected void breakServer() {
        ADMIN.execute("ALTER DATABASE " + NAME + " ALLOW_CONNECTIONS false");
        ADMIN.queryForList("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = ?", NAME);
    }

    @Override
    protected void mendServer() {
        ADMIN.execute("ALTER DATABASE " + NAME + " ALLOW_CONNECTIONS true");
    }
}
