package io.github.ratelimit.internal.jdbc;

import io.github.ratelimit.testing.database.DatabaseServer;
import io.github.ratelimit.testing.database.MariaDbServer;
import io.github.ratelimit.testing.database.PgBouncer;
import io.github.ratelimit.testing.database.PostgresServer;
import java.util.concurrent.atomic.AtomicInteger;

/** The kinds of database that the tests run on. All tests share one server of each kind, which starts when it is first needed. */
enum Vendor {
    POSTGRESQL,
    PGBOUNCER,
    MARIADB,
    H2;

    private static final AtomicInteger DATABASES = new AtomicInteger();

    @SuppressWarnings("ImmutableEnumChecker") // It is set once, when it is first needed.
    private DatabaseServer server;

    /** A commit that is written but not flushed outlasts a crash of the server, and is much quicker. */
    synchronized DatabaseServer server() {
        if (server == null) {
            server = switch (this) {
                // Only a commit that waits for the log puts it beyond a crash within the time of a test.
                case POSTGRESQL ->
                    new PostgresServer(
                            "fsync=off", "max_connections=300", "synchronous_commit=off", "wal_writer_delay=10s");
                case PGBOUNCER -> new PgBouncer((PostgresServer) POSTGRESQL.server());
                case MARIADB ->
                    new MariaDbServer("innodb-flush-log-at-trx-commit=2", "sync-binlog=0", "max-connections=300");
                case H2 -> throw new IllegalStateException("H2 runs in this process");
            };
        }
        return server;
    }

    /** Returns a query for the number of sessions that wait for a lock. */
    String countOfLockWaits() {
        return switch (this) {
            case POSTGRESQL, PGBOUNCER -> "SELECT count(*) FROM pg_locks WHERE NOT granted";
            case MARIADB ->
                "SELECT count FROM information_schema.innodb_metrics WHERE name = 'lock_row_lock_current_waits'";
            case H2 -> "SELECT count(*) FROM information_schema.sessions WHERE blocker_id IS NOT NULL";
        };
    }

    /** Returns a new database without the table. */
    TestDatabase emptyDatabase() {
        String name = "test" + DATABASES.incrementAndGet();
        return new TestDatabase(
                this == H2 ? "jdbc:h2:mem:" + name + ";DB_CLOSE_DELAY=-1" : server().createDatabase(name));
    }
}
