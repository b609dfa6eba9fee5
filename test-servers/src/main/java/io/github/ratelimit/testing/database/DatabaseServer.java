package io.github.ratelimit.testing.database;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;

/** A real database server on a free loopback port. */
public abstract class DatabaseServer implements AutoCloseable {

    public static final String HOST = "127.0.0.1";

    /** A user who may do anything. */
    public static final String USER = "admin";

    public static final String PASSWORD = "admin-password";

    final ServerProcess process;

    DatabaseServer(String name, String stopSignal) {
        process = new ServerProcess(name, stopSignal);
    }

    /** Returns the URL of one of this server's databases. */
    public abstract String url(String database);

    abstract String firstDatabase();

    abstract List<String> command();

    public final int port() {
        return process.port;
    }

    /** Starts the server again after a {@link #crash}. */
    public final void start() {
        process.start(command(), this::connect);
    }

    /** Ends the server without letting it write anything more. */
    public final void crash() {
        process.kill();
    }

    /** Creates an empty database, and returns its URL. */
    public String createDatabase(String name) {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            statement.execute("CREATE DATABASE " + name);
            return url(name);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private Connection connect() throws SQLException {
        return DriverManager.getConnection(url(firstDatabase()), USER, PASSWORD);
    }

    public final String log() {
        return process.log();
    }

    @Override
    public final void close() {
        process.close();
    }
}
