package io.github.ratelimit.internal.jdbc;

import java.sql.Connection;
import java.sql.SQLException;

/** The table on H2. */
final class H2Table extends PlainSqlTable {

    private final long formerLockTimeoutMillis;

    H2Table(Connection connection, Timeouts timeouts) throws SQLException {
        super(connection);
        formerLockTimeoutMillis = Sql.queryNumber(connection, "SELECT LOCK_TIMEOUT()");
        Sql.execute(connection, "SET LOCK_TIMEOUT " + timeouts.answer().toMillis());
    }

    @Override
    public void restoreSession() throws SQLException {
        Sql.execute(connection, "SET LOCK_TIMEOUT " + formerLockTimeoutMillis);
        super.restoreSession();
    }

    /** H2 fixes this time when a transaction first asks for it, which is after the rows are locked. */
    @Override
    String now() {
        return "DATEDIFF(MICROSECOND, TIMESTAMP WITH TIME ZONE '1970-01-01 00:00:00+00', CURRENT_TIMESTAMP(6))";
    }

    @Override
    String tableById() {
        return NAME;
    }

    @Override
    String update() {
        return "MERGE INTO rate_limit_state (id, state, expires_at) KEY (id) VALUES %s";
    }
}
