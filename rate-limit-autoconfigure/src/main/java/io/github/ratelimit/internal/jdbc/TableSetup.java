package io.github.ratelimit.internal.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ratelimit.internal.config.ConfigurationMistake;
import io.github.ratelimit.internal.config.RateLimitProperties.SchemaInitialization;
import io.github.ratelimit.internal.store.shared.SharedStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Locale;
import org.springframework.core.io.ClassPathResource;

/** Checks that a connection can use the table, and first creates the table if it is missing and the settings allow that. */
final class TableSetup {

    private static final System.Logger LOG = System.getLogger(SharedStore.class.getName());

    /** These change no row, and need the same rights as the statements that do. */
    private static final List<String> PROBES = List.of(
            "SELECT id, state, expires_at FROM rate_limit_state WHERE 1 = 0",
            "INSERT INTO rate_limit_state (id, state, expires_at) SELECT id, state, expires_at FROM rate_limit_state WHERE 1 = 0",
            "UPDATE rate_limit_state SET state = state, expires_at = expires_at WHERE 1 = 0",
            "DELETE FROM rate_limit_state WHERE 1 = 0");

    private static final String GRANT =
            "GRANT SELECT, INSERT, UPDATE, DELETE ON " + StateTable.NAME + " TO <the application's user>";

    private final SchemaInitialization initialization;
    private final Timeouts timeouts;
    private final String namespace;
    private volatile boolean preparedOnce;

    TableSetup(SchemaInitialization initialization, Timeouts timeouts, String namespace) {
        this.namespace = namespace;
        this.timeouts = timeouts;
        this.initialization = initialization;
    }

    /** Throws {@link ConfigurationMistake} for what only the user can mend, and {@link SQLException} for what may pass. */
    void prepare(Connection connection, Database database) throws SQLException {
        if (connection.isReadOnly()) {
            throw readOnly("The DataSource is set to be read-only.");
        }
        if (database != Database.H2) {
            checkTable(connection, database);
            return;
        }
        // H2 shows a new table before it has its primary key, and several applications may share one H2 in this JVM.
        synchronized (TableSetup.class) {
            checkTable(connection, database);
        }
    }

    private void checkTable(Connection connection, Database database) throws SQLException {
        try {
            probeOrCreate(connection, database);
        } catch (SQLException e) {
            throw explain(e, database);
        }
        if (!preparedOnce) {
            requirePrimaryKey(connection, database);
            announce(connection);
            preparedOnce = true;
        }
    }

    /** Without it, two nodes could each insert a row for one client. */
    private static void requirePrimaryKey(Connection connection, Database database) throws SQLException {
        DatabaseMetaData about = connection.getMetaData();
        String table = about.storesUpperCaseIdentifiers() ? StateTable.NAME.toUpperCase(Locale.ROOT) : StateTable.NAME;
        try (ResultSet key = about.getPrimaryKeys(connection.getCatalog(), null, table)) {
            if (!key.next()) {
                throw new ConfigurationMistake(
                        "rate-limit.store is jdbc, but the table " + StateTable.NAME + " has no primary key.",
                        "Drop the table, and create it with " + scriptIn(database) + ".");
            }
        }
    }

    /** Spring Boot falls back to H2 in memory if the URL is misspelled, and each instance would then count alone. */
    private void announce(Connection connection) throws SQLException {
        boolean inMemory = isInMemory(connection);
        LOG.log(
                inMemory ? System.Logger.Level.WARNING : System.Logger.Level.INFO,
                "Rate limits are kept in " + connection.getMetaData().getDatabaseProductName() + ", in the database '"
                        + connection.getCatalog() + "', under the namespace '" + namespace + "'."
                        + (inMemory
                                ? " It is in memory, so other instances do not share the counts. To share them, set spring.datasource.url."
                                : ""));
    }

    private static boolean isInMemory(Connection connection) throws SQLException {
        return String.valueOf(connection.getMetaData().getURL()).contains(":h2:mem");
    }

    private static String scriptIn(Database database) {
        return "the script " + database.script() + " from the rate-limit-autoconfigure jar";
    }

    private void probeOrCreate(Connection connection, Database database) throws SQLException {
        try {
            probe(connection);
        } catch (SQLException e) {
            if (!SqlErrors.isMissingTable(e) || !mayCreate(connection)) {
                throw e;
            }
            create(connection, database);
        }
    }

    private void probe(Connection connection) throws SQLException {
        for (String probe : PROBES) {
            execute(connection, probe);
        }
    }

    /** A server goes on waiting for a lock after its client has left, so each attempt to connect would use up another session. */
    private void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setQueryTimeout((int) Timeouts.secondsRoundedUp(timeouts.answer()));
            statement.execute(sql);
            // H2 keeps the timeout for the whole session.
            statement.setQueryTimeout(0);
        }
    }

    /** As in Spring Boot, an embedded database is one in memory. */
    private boolean mayCreate(Connection connection) throws SQLException {
        return initialization == SchemaInitialization.ALWAYS
                || (initialization == SchemaInitialization.EMBEDDED && isInMemory(connection));
    }

    private void create(Connection connection, Database database) throws SQLException {
        try {
            execute(connection, scriptOf(database));
        } catch (SQLException notCreated) {
            // Another node may have created it at the same moment.
            try {
                probe(connection);
            } catch (SQLException e) {
                if (SqlErrors.isMissingTable(e) && SqlErrors.isMissingGrant(notCreated)) {
                    throw new ConfigurationMistake(
                            "rate-limit.store is jdbc, but the database user may not create the table "
                                    + StateTable.NAME + ". The database said: " + SqlErrors.describe(notCreated),
                            "Run " + scriptIn(database) + " as a user who may. Then run: " + GRANT);
                }
                throw SqlErrors.isMissingTable(e) ? notCreated : e;
            }
        }
        probe(connection);
    }

    private static String scriptOf(Database database) {
        try {
            return new ClassPathResource(database.script(), TableSetup.class.getClassLoader())
                    .getContentAsString(UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Throws the mistake that an error shows, or returns the error. */
    private static SQLException explain(SQLException e, Database database) {
        String said = "The database said: " + SqlErrors.describe(e);
        String script = scriptIn(database);
        if (SqlErrors.isMissingTable(e)) {
            throw new ConfigurationMistake(
                    "rate-limit.store is jdbc, but the database has no table " + StateTable.NAME + ".",
                    "Run " + script
                            + ", as with Flyway or Liquibase, or set rate-limit.jdbc.initialize-schema to always.");
        }
        if (SqlErrors.isReadOnly(e)) {
            throw readOnly(said);
        }
        if (SqlErrors.isMissingGrant(e)) {
            throw new ConfigurationMistake(
                    "rate-limit.store is jdbc, but the database user lacks a right to the table " + StateTable.NAME
                            + ". " + said,
                    "Run: " + GRANT + ". If the table does not exist yet, first run " + script + ".");
        }
        if (SqlErrors.isBadStatement(e)) {
            throw new ConfigurationMistake(
                    "rate-limit.store is jdbc, but the table " + StateTable.NAME + " cannot be used. " + said,
                    "Connect to a database and schema in which " + script + " has created the table.");
        }
        return e;
    }

    private static ConfigurationMistake readOnly(String evidence) {
        return new ConfigurationMistake(
                "rate-limit.store is jdbc, but the connection is read-only. " + evidence,
                "Connect to the primary server, and not read-only. If the application's DataSource must stay as it is, mark"
                        + " another one @RateLimitDataSource.");
    }
}
