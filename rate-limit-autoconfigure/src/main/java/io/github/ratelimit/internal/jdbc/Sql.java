package io.github.ratelimit.internal.jdbc;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Runs plain statements, and reads the few shapes of result that there are. A result is closed with its statement. */
final class Sql {

    private Sql() {}

    static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    static long queryNumber(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            return numberOf(statement.executeQuery(sql));
        }
    }

    static long numberOf(ResultSet result) throws SQLException {
        result.next();
        return result.getLong(1);
    }

    static byte @Nullable [] bytesOf(ResultSet result) throws SQLException {
        return result.next() ? result.getBytes(1) : null;
    }

    static Map<String, Row> rowsOf(ResultSet result) throws SQLException {
        Map<String, Row> rows = new HashMap<>();
        while (result.next()) {
            Row row = new Row(result.getString(1), result.getBytes(2), result.getLong(3));
            rows.put(row.id(), row);
        }
        return rows;
    }
}
