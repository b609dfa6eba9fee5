package io.github.ratelimit.internal.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.springframework.util.ClassUtils;

/** Where the store's connections come from. Only the store's own threads ask it, which are in none of the application's transactions. */
interface ConnectionSource {

    /** Returns a source of connections beside the application's pool where that is possible, and otherwise of the pool's own. */
    static ConnectionSource of(DataSource dataSource, Timeouts timeouts) throws SQLException {
        boolean hasHikari =
                ClassUtils.isPresent("com.zaxxer.hikari.HikariDataSource", ConnectionSource.class.getClassLoader());
        ConnectionSource beside = hasHikari ? BesideHikari.of(dataSource, timeouts) : null;
        return beside != null ? beside : new Borrowed(dataSource);
    }

    Connection open() throws SQLException;

    /** Returns whether each open connection may be one fewer for the application. */
    boolean borrows();

    record Borrowed(DataSource dataSource) implements ConnectionSource {
        @Override
        public Connection open() throws SQLException {
            return dataSource.getConnection();
        }

        @Override
        public boolean borrows() {
            return true;
        }
    }
}
