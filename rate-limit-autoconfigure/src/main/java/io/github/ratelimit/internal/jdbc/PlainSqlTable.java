package io.github.ratelimit.internal.jdbc;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import org.jspecify.annotations.Nullable;

/** The table on a database that takes one statement at a time, and has no arrays. */
abstract class PlainSqlTable implements StateTable {

    private static final String INSERT = "INSERT INTO rate_limit_state (id, state, expires_at) VALUES %s";

    final Connection connection;
    private final int formerIsolation;

    PlainSqlTable(Connection connection) throws SQLException {
        this.connection = connection;
        this.formerIsolation = connection.getTransactionIsolation();
        // At a stricter level InnoDB locks the gap in which a missing row would be, and first inserts deadlock.
        connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        connection.setAutoCommit(false);
    }

    /** Returns an expression for the time in microseconds since 1970. */
    abstract String now();

    /** Returns the table's name for a query that must find its rows by their ids, and lock no others. */
    abstract String tableById();

    /** Returns a statement that overwrites rows, with {@code %s} for the list of their values. */
    abstract String update();

    @Override
    public final Locked lock(SortedSet<String> ids) throws SQLException {
        return new Locked(selectRows(ids, "FOR UPDATE"), Sql.queryNumber(connection, "SELECT " + now()));
    }

    private Map<String, Row> selectRows(Collection<String> ids, String locking) throws SQLException {
        String sql = "SELECT id, state, expires_at FROM " + tableById() + " WHERE id IN (" + repeated("?", ids.size())
                + ") ORDER BY id " + locking;
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            int index = 1;
            for (String id : ids) {
                statement.setString(index++, id);
            }
            return Sql.rowsOf(statement.executeQuery());
        }
    }

    /** These databases decide for themselves whether a commit waits for the disk. */
    @Override
    public final void commit(List<Row> inserts, List<Row> updates, boolean durable) throws SQLException {
        write(INSERT, inserts);
        write(update(), updates);
        connection.commit();
    }

    private void write(String sql, List<Row> rows) throws SQLException {
        if (rows.isEmpty()) {
            return;
        }
        try (PreparedStatement statement =
                connection.prepareStatement(sql.formatted(repeated("(?, ?, ?)", rows.size())))) {
            int index = 1;
            for (Row row : rows) {
                statement.setString(index++, row.id());
                statement.setBytes(index++, row.state());
                statement.setLong(index++, row.expiresAt());
            }
            statement.executeUpdate();
        }
    }

    @Override
    public final void rollBack() throws SQLException {
        connection.rollback();
    }

    @Override
    public final byte @Nullable [] read(String id) throws SQLException {
        Row row = selectRows(List.of(id), "").get(id);
        connection.commit();
        return row == null ? null : row.state();
    }

    /** Rows are locked by their ids, as a batch locks them. Locks that were taken through the other index could deadlock with it. */
    @Override
    public final int sweep(int mostRows) throws SQLException {
        long now = Sql.queryNumber(connection, "SELECT " + now());
        List<String> candidates = expiredIds(now, mostRows);
        int deleted = 0;
        if (!candidates.isEmpty()) {
            try (PreparedStatement delete = connection.prepareStatement("DELETE FROM rate_limit_state WHERE id = ?")) {
                for (Row row : selectRows(candidates, "FOR UPDATE SKIP LOCKED").values()) {
                    if (row.expiresAt() <= now) {
                        delete.setString(1, row.id());
                        delete.addBatch();
                        deleted++;
                    }
                }
                delete.executeBatch();
            }
        }
        connection.commit();
        return deleted;
    }

    private List<String> expiredIds(long now, int mostRows) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(
                "SELECT id FROM rate_limit_state WHERE expires_at <= ? ORDER BY expires_at LIMIT " + mostRows)) {
            statement.setLong(1, now);
            List<String> ids = new ArrayList<>();
            for (ResultSet result = statement.executeQuery(); result.next(); ) {
                ids.add(result.getString(1));
            }
            return ids;
        }
    }

    @Override
    public void restoreSession() throws SQLException {
        connection.setTransactionIsolation(formerIsolation);
    }

    private static String repeated(String item, int times) {
        return String.join(", ", Collections.nCopies(times, item));
    }
}
