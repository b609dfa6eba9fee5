package io.github.ratelimit.internal.jdbc;

import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import org.jspecify.annotations.Nullable;

/**
 * The table, through one connection and in one database's SQL. One thread uses it at a time.
 *
 * <p>A transaction locks the rows that exist in the order of their ids, inserts the new ones in that order, and then updates. A row
 * that does not exist cannot be locked, so of two nodes that insert it, one fails and starts again.
 */
interface StateTable {

    String NAME = "rate_limit_state";

    /**
     * The rows that a transaction holds, by their ids.
     *
     * @param time the database's, read once all were locked. So it is not before that of whoever held them last
     */
    record Locked(Map<String, Row> rows, long time) {
        byte @Nullable [] stateOf(String id) {
            Row row = rows.get(id);
            return row == null ? null : row.state();
        }
    }

    /** Begins a transaction, and locks those of the rows that exist. */
    Locked lock(SortedSet<String> ids) throws SQLException;

    /**
     * Writes rows, and ends the transaction.
     *
     * @param inserts in the order of their ids
     * @param updates not empty, unless there are inserts
     * @param durable whether the commit must wait for the disk
     */
    void commit(List<Row> inserts, List<Row> updates, boolean durable) throws SQLException;

    void rollBack() throws SQLException;

    /** Returns a row's state without a lock, or null if there is no such row. */
    byte @Nullable [] read(String id) throws SQLException;

    /** Deletes up to so many expired rows that nobody holds, in a transaction of its own, and returns how many. */
    int sweep(int mostRows) throws SQLException;

    /** Undoes what this has set on its connection's session. */
    default void restoreSession() throws SQLException {}
}
