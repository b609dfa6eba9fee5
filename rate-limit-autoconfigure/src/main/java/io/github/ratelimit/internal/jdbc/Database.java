package io.github.ratelimit.internal.jdbc;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.config.ConfigurationMistake;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The databases that the store runs on. The oldest version of each is the first that has all that its SQL needs. */
enum Database {
    POSTGRESQL("PostgreSQL", 12, 0, "postgresql"),
    MYSQL("MySQL", 8, 0, "mysql"),
    MARIADB("MariaDB", 10, 6, "mysql"),
    H2("H2", 2, 2, "h2");

    /** Old MariaDB servers put a made-up version before their own. */
    private static final Pattern VERSION = Pattern.compile("(?:5\\.5\\.5-)?(\\d+)(?:\\.(\\d+))?");

    private final String product;
    private final int oldestMajor;
    private final int oldestMinor;
    private final String scriptName;

    Database(String product, int oldestMajor, int oldestMinor, String scriptName) {
        this.product = product;
        this.oldestMajor = oldestMajor;
        this.oldestMinor = oldestMinor;
        this.scriptName = scriptName;
    }

    /** Returns the database that a driver describes so, or throws {@link ConfigurationMistake}. */
    static Database of(String product, String version) {
        // MySQL's driver calls MariaDB by its own name.
        String named = version.contains(MARIADB.product) ? MARIADB.product : product;
        return Arrays.stream(values())
                .filter(database -> database.product.equals(named) && database.supports(version))
                .findFirst()
                .orElseThrow(() -> new ConfigurationMistake(
                        "rate-limit.store is jdbc, but the DataSource leads to " + named + " " + version
                                + ", which is not supported.",
                        "Use PostgreSQL 12, MySQL 8, MariaDB 10.6 or H2 2.2, or a later version. To keep rate limits in another"
                                + " database than the application's, mark its DataSource @RateLimitDataSource."));
    }

    private boolean supports(String version) {
        Matcher numbers = VERSION.matcher(version);
        if (!numbers.lookingAt()) {
            return false;
        }
        int major = Integer.parseInt(numbers.group(1));
        int minor = Integer.parseInt(requireNonNullElse(numbers.group(2), "0"));
        return major > oldestMajor || (major == oldestMajor && minor >= oldestMinor);
    }

    /** Returns where the script that creates the table is on the class path. */
    String script() {
        return "io/github/ratelimit/jdbc/schema-" + scriptName + ".sql";
    }

    StateTable tableOn(Connection connection, Timeouts timeouts) throws SQLException {
        return switch (this) {
            case POSTGRESQL -> new PostgresTable(connection, timeouts);
            case MYSQL, MARIADB -> new MySqlTable(connection, timeouts, this == MARIADB);
            case H2 -> new H2Table(connection, timeouts);
        };
    }
}
