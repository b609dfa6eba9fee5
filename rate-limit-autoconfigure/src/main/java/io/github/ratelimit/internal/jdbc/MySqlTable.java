package io.github.ratelimit.internal.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The table on MySQL or MariaDB. */
final class MySqlTable extends PlainSqlTable {

    /** MySQL can only end a session that is idle, in a transaction or not. A node uses each of its connections once a second. */
    private static final long LEAST_IDLE_SESSION_SECONDS = 3;

    private final Map<String, Long> secondsByVariable = new TreeMap<>();

    MySqlTable(Connection connection, Timeouts timeouts, boolean mariaDb) throws SQLException {
        super(connection);
        long lockWait = Timeouts.secondsRoundedUp(timeouts.answer());
        long idle = Timeouts.secondsRoundedUp(timeouts.idleTransaction());
        secondsByVariable.put("innodb_lock_wait_timeout", lockWait);
        secondsByVariable.put("lock_wait_timeout", lockWait);
        if (mariaDb) {
            secondsByVariable.put("idle_transaction_timeout", idle);
        } else {
            secondsByVariable.put("wait_timeout", Math.max(idle, LEAST_IDLE_SESSION_SECONDS));
        }
        setEach(String::valueOf);
    }

    @Override
    public void restoreSession() throws SQLException {
        setEach(seconds -> "DEFAULT");
        super.restoreSession();
    }

    private void setEach(Function<Long, String> value) throws SQLException {
        Sql.execute(
                connection,
                secondsByVariable.entrySet().stream()
                        .map(variable -> "SESSION " + variable.getKey() + " = " + value.apply(variable.getValue()))
                        .collect(Collectors.joining(", ", "SET ", "")));
    }

    @Override
    String now() {
        return "TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6))";
    }

    /** A small table would otherwise be scanned, which waits for every row that another node holds. */
    @Override
    String tableById() {
        return "rate_limit_state FORCE INDEX (PRIMARY)";
    }

    @Override
    String update() {
        return "INSERT INTO rate_limit_state (id, state, expires_at) VALUES %s"
                + " ON DUPLICATE KEY UPDATE state = VALUES(state), expires_at = VALUES(expires_at)";
    }
}
