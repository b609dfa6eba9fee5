package io.github.ratelimit.internal.jdbc;

import static java.util.Map.entry;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.PGStatement;
import org.springframework.util.ClassUtils;

/**
 * The table on PostgreSQL, where a batch takes two round trips. Each sends several statements. Transactions are begun and ended
 * in SQL. Behind a pooler, nothing is left in the session.
 */
final class PostgresTable implements StateTable {

    private static final boolean HAS_PGJDBC =
            ClassUtils.isPresent("org.postgresql.PGConnection", PostgresTable.class.getClassLoader());

    private static final String BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED;";

    private static final String LOCK = """
            SELECT id, state, expires_at FROM rate_limit_state WHERE id = ANY (?::text[]) ORDER BY id FOR UPDATE;
            SELECT (date_part('epoch', clock_timestamp()) * 1000000)::bigint""";

    private static final String WRITE = """
            INSERT INTO rate_limit_state (id, state, expires_at) SELECT * FROM unnest(?::text[], ?::bytea[], ?::bigint[])""";

    private static final String INSERT = WRITE + ";";

    /** Unlike a join, this has no plan to go wrong. */
    private static final String UPDATE =
            WRITE + " ON CONFLICT (id) DO UPDATE SET state = excluded.state, expires_at = excluded.expires_at;";

    private static final String COMMIT_LAZILY = "SET LOCAL synchronous_commit = off; COMMIT";

    /** A stricter setting of the server's own stays. */
    private static final String COMMIT_DURABLY =
            "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'; COMMIT";

    private static final String READ = "SELECT state FROM rate_limit_state WHERE id = ?; COMMIT";

    private static final String SWEEP = """
            DELETE FROM rate_limit_state WHERE id = ANY (ARRAY(
              SELECT id FROM rate_limit_state
              WHERE expires_at <= (date_part('epoch', statement_timestamp()) * 1000000)::bigint
              ORDER BY expires_at LIMIT ? FOR UPDATE SKIP LOCKED));
            """;

    private final Connection connection;
    private final String begin;
    private final String beginAndLock;
    private final boolean behindPooler;

    /** If so, the settings are made once. Making them in each transaction takes a tenth of a lone decision's time. */
    private final boolean ownsSession;

    private final Map<String, String> formerSettings;

    PostgresTable(Connection connection, Timeouts timeouts) throws SQLException {
        this.connection = connection;
        boolean isPgjdbc = HAS_PGJDBC && Pgjdbc.drives(connection);
        this.behindPooler = isPgjdbc && Pgjdbc.isBehindPooler(connection);
        this.ownsSession = isPgjdbc && !behindPooler;
        Map<String, String> settings = settings(timeouts);
        this.formerSettings = ownsSession ? currentValuesOf(connection, settings.keySet()) : Map.of();
        if (ownsSession) {
            Sql.execute(connection, setEach(settings));
        }
        this.begin = ownsSession ? BEGIN : BEGIN + setEach(settings);
        this.beginAndLock = begin + LOCK;
    }

    /** The planner is held to the indexes, as a plan that was made for an empty table may be kept while the table grows. */
    private static Map<String, String> settings(Timeouts timeouts) {
        return Map.ofEntries(
                entry("lock_timeout", timeouts.answer().toMillis() + "ms"),
                entry(
                        "idle_in_transaction_session_timeout",
                        timeouts.idleTransaction().toMillis() + "ms"),
                entry("enable_seqscan", "off"),
                entry("enable_bitmapscan", "off"),
                entry("plan_cache_mode", "force_generic_plan"),
                entry("jit", "off"));
    }

    private static Map<String, String> currentValuesOf(Connection connection, Set<String> names) throws SQLException {
        try (PreparedStatement statement =
                connection.prepareStatement("SELECT name, current_setting(name) FROM unnest(?::text[]) AS name")) {
            statement.setArray(1, connection.createArrayOf("text", names.toArray(String[]::new)));
            Map<String, String> values = new TreeMap<>();
            for (ResultSet result = statement.executeQuery(); result.next(); ) {
                values.put(result.getString(1), result.getString(2));
            }
            return values;
        }
    }

    private String setEach(Map<String, String> settings) {
        return settings.entrySet().stream()
                .map(each -> "set_config('%s', '%s', %s)".formatted(each.getKey(), each.getValue(), !ownsSession))
                .collect(Collectors.joining(", ", "SELECT ", ";"));
    }

    @Override
    public void restoreSession() throws SQLException {
        if (ownsSession) {
            Sql.execute(connection, setEach(formerSettings));
        }
    }

    @Override
    public Locked lock(SortedSet<String> ids) throws SQLException {
        try (PreparedStatement statement = prepare(beginAndLock)) {
            statement.setArray(1, connection.createArrayOf("text", ids.toArray(String[]::new)));
            executeAndSkipBegin(statement);
            Map<String, Row> rows = Sql.rowsOf(statement.getResultSet());
            statement.getMoreResults();
            return new Locked(rows, Sql.numberOf(statement.getResultSet()));
        }
    }

    @Override
    public void commit(List<Row> inserts, List<Row> updates, boolean durable) throws SQLException {
        String writes = (inserts.isEmpty() ? "" : INSERT) + (updates.isEmpty() ? "" : UPDATE);
        try (PreparedStatement statement = prepare(writes + (durable ? COMMIT_DURABLY : COMMIT_LAZILY))) {
            bind(statement, bind(statement, 1, inserts), updates);
            statement.execute();
        }
    }

    /** Binds the rows, if there are any, as one array for each column. Returns the index of the next parameter. */
    private int bind(PreparedStatement statement, int index, List<Row> rows) throws SQLException {
        if (rows.isEmpty()) {
            return index;
        }
        statement.setArray(
                index,
                connection.createArrayOf("text", rows.stream().map(Row::id).toArray(String[]::new)));
        statement.setArray(
                index + 1,
                connection.createArrayOf("bytea", rows.stream().map(Row::state).toArray(byte[][]::new)));
        statement.setArray(
                index + 2,
                connection.createArrayOf(
                        "int8", rows.stream().map(Row::expiresAt).toArray(Long[]::new)));
        return index + 3;
    }

    @Override
    public void rollBack() throws SQLException {
        Sql.execute(connection, "ROLLBACK");
    }

    @Override
    public byte @Nullable [] read(String id) throws SQLException {
        try (PreparedStatement statement = prepare(begin + READ)) {
            statement.setString(1, id);
            executeAndSkipBegin(statement);
            return Sql.bytesOf(statement.getResultSet());
        }
    }

    @Override
    public int sweep(int mostRows) throws SQLException {
        try (PreparedStatement statement = prepare(begin + SWEEP + COMMIT_LAZILY)) {
            statement.setInt(1, mostRows);
            executeAndSkipBegin(statement);
            return statement.getUpdateCount();
        }
    }

    private void executeAndSkipBegin(PreparedStatement statement) throws SQLException {
        statement.execute();
        statement.getMoreResults();
        if (!ownsSession) {
            statement.getMoreResults();
        }
    }

    private PreparedStatement prepare(String sql) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(sql);
        if (behindPooler) {
            Pgjdbc.neverPrepareOnServer(statement);
        }
        return statement;
    }

    /** A separate class, so that PostgreSQL's own driver is loaded only where it is present. */
    private static final class Pgjdbc {

        static boolean drives(Connection connection) throws SQLException {
            return connection.isWrapperFor(PGConnection.class);
        }

        /**
         * A pooler such as PgBouncer may run each transaction in another session, which lacks the statements that were prepared
         * before. It gives itself away by the process number that it makes up for its client.
         */
        static boolean isBehindPooler(Connection connection) throws SQLException {
            return connection.unwrap(PGConnection.class).getBackendPID()
                    != Sql.queryNumber(connection, "SELECT pg_backend_pid()");
        }

        static void neverPrepareOnServer(Statement statement) throws SQLException {
            statement.unwrap(PGStatement.class).setPrepareThreshold(0);
        }
    }
}
