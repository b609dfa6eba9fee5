package io.github.ratelimit.internal.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import com.zaxxer.hikari.util.DriverDataSource;
import com.zaxxer.hikari.util.PropertyElf;
import com.zaxxer.hikari.util.UtilityElf;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Properties;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * Opens connections as a Hikari pool would, with the settings and the credentials that it has at that moment, and leaves the pool
 * alone. A second pool would not serve: it opens connections on one thread, which a single silent server holds up for good.
 */
final class BesideHikari implements ConnectionSource {

    /** HikariCP 7 has added it. */
    private static final boolean HAS_CREDENTIALS_PROVIDER =
            ClassUtils.hasMethod(HikariDataSource.class, "getCredentialsProvider");

    private final HikariDataSource pool;
    private final Timeouts timeouts;

    private BesideHikari(HikariDataSource pool, Timeouts timeouts) {
        this.pool = pool;
        this.timeouts = timeouts;
    }

    /** Returns null unless the data source is a Hikari pool, or wraps one. A routing one is asked for its default target. */
    static @Nullable ConnectionSource of(DataSource dataSource, Timeouts timeouts) throws SQLException {
        if (!dataSource.isWrapperFor(HikariDataSource.class)) {
            return null;
        }
        HikariDataSource pool = dataSource.unwrap(HikariDataSource.class);
        boolean hasTarget =
                pool.getDataSource() != null || pool.getDataSourceClassName() != null || pool.getJdbcUrl() != null;
        return hasTarget ? new BesideHikari(pool, timeouts) : null;
    }

    @Override
    public boolean borrows() {
        return false;
    }

    @Override
    public Connection open() throws SQLException {
        Credentials credentials = credentials();
        DataSource unpooled = unpooled(credentials);
        Connection connection = credentials.getUsername() == null
                ? unpooled.getConnection()
                : unpooled.getConnection(credentials.getUsername(), credentials.getPassword());
        try {
            setUp(connection);
            return connection;
        } catch (SQLException | RuntimeException e) {
            connection.close();
            throw e;
        }
    }

    private Credentials credentials() {
        if (HAS_CREDENTIALS_PROVIDER && pool.getCredentialsProvider() != null) {
            return pool.getCredentialsProvider().getCredentials();
        }
        return Boolean.getBoolean("com.zaxxer.hikari.legacy.supportUserPassDataSourceOverride")
                ? Credentials.of(pool.getUsername(), pool.getPassword())
                : pool.getCredentials();
    }

    private DataSource unpooled(Credentials credentials) {
        if (pool.getDataSource() != null) {
            return pool.getDataSource();
        }
        if (pool.getDataSourceClassName() != null) {
            DataSource created = UtilityElf.createInstance(pool.getDataSourceClassName(), DataSource.class);
            PropertyElf.setTargetFromProperties(created, pool.getDataSourceProperties());
            return created;
        }
        Properties properties = new Properties();
        properties.putAll(pool.getDataSourceProperties());
        properties.putAll(driverTimeouts(pool.getJdbcUrl()));
        return new DriverDataSource(
                pool.getJdbcUrl(),
                pool.getDriverClassName(),
                properties,
                credentials.getUsername(),
                credentials.getPassword());
    }

    /** Nobody waits for a login that hangs. These make it end as well, and free its thread and its socket. */
    private Map<String, String> driverTimeouts(String url) {
        String timeout;
        if (url.contains(":postgresql:")) {
            timeout = String.valueOf(Timeouts.secondsRoundedUp(timeouts.socket()));
        } else if (url.contains(":mysql:") || url.contains(":mariadb:")) {
            timeout = String.valueOf(timeouts.socket().toMillis());
        } else {
            return Map.of();
        }
        return Map.of("connectTimeout", timeout, "socketTimeout", timeout);
    }

    private void setUp(Connection connection) throws SQLException {
        connection.setAutoCommit(true);
        if (pool.isReadOnly()) {
            connection.setReadOnly(true);
        }
        if (pool.getCatalog() != null) {
            connection.setCatalog(pool.getCatalog());
        }
        if (pool.getSchema() != null) {
            connection.setSchema(pool.getSchema());
        }
        if (pool.getConnectionInitSql() != null) {
            Sql.execute(connection, pool.getConnectionInitSql());
        }
    }
}
