package io.github.ratelimit.internal.jdbc;

import io.github.ratelimit.internal.store.shared.SharedStore;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;

/** One open connection, set up for the table. It is handed back as it was found, as it may be a pool's. */
final class TableConnection {

    private static final System.Logger LOG = System.getLogger(SharedStore.class.getName());

    final StateTable table;
    private final Connection connection;
    private final boolean formerAutoCommit;
    private final int formerNetworkTimeout;

    private TableConnection(Connection connection, TableSetup setup, Timeouts timeouts) throws SQLException {
        this.connection = connection;
        this.formerAutoCommit = connection.getAutoCommit();
        this.formerNetworkTimeout = connection.getNetworkTimeout();
        DatabaseMetaData metaData = connection.getMetaData();
        Database database = Database.of(metaData.getDatabaseProductName(), metaData.getDatabaseProductVersion());
        connection.setNetworkTimeout(Runnable::run, (int) timeouts.socket().toMillis());
        connection.setAutoCommit(true);
        setup.prepare(connection, database);
        this.table = database.tableOn(connection, timeouts);
    }

    static TableConnection open(ConnectionSource source, TableSetup setup, Timeouts timeouts) throws SQLException {
        Connection connection = source.open();
        try {
            return new TableConnection(connection, setup, timeouts);
        } catch (SQLException | RuntimeException e) {
            discard(connection);
            throw e;
        }
    }

    /** Closes a connection that is in no transaction. */
    void close() {
        try {
            table.restoreSession();
            connection.setAutoCommit(formerAutoCommit);
            connection.setNetworkTimeout(Runnable::run, formerNetworkTimeout);
            connection.close();
        } catch (SQLException | RuntimeException e) {
            discard();
        }
    }

    /** Ends the connection whatever it is doing, so that no pool uses it again. Any thread may call this, and it may block. */
    void discard() {
        discard(connection);
    }

    private static void discard(Connection connection) {
        try (connection) {
            connection.abort(Runnable::run);
        } catch (SQLException | RuntimeException e) {
            LOG.log(
                    System.Logger.Level.DEBUG,
                    "A connection to the database did not close cleanly: " + SqlErrors.describe(e));
        }
    }
}
