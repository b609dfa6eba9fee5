package io.github.ratelimit.testing.database;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** MariaDB, or MySQL with its own driver if the environment variable MYSQL_SERVER names its {@code mysqld}. */
public final class MariaDbServer extends DatabaseServer {

    private static final @Nullable String MYSQL = System.getenv("MYSQL_SERVER");

    private final List<String> settings;
    private final Path startUpScript;

    /** Starts a new server, with settings such as {@code max-connections=200}. */
    public MariaDbServer(String... settings) {
        super("mariadb", "KILL");
        this.settings = List.of(settings);
        this.startUpScript = process.write("start-up.sql", """
                CREATE USER IF NOT EXISTS %1$s IDENTIFIED BY '%2$s';
                GRANT ALL ON *.* TO %1$s WITH GRANT OPTION;
                """.formatted(USER, PASSWORD));
        process.run(
                MYSQL == null
                        ? List.of(
                                "mariadb-install-db",
                                "--no-defaults",
                                dataDirectory(),
                                "--skip-test-db",
                                "--innodb-log-file-size=16M")
                        : List.of(MYSQL, "--no-defaults", dataDirectory(), "--initialize-insecure"));
        start();
    }

    private String dataDirectory() {
        return "--datadir=" + process.directory.resolve("data");
    }

    @Override
    List<String> command() {
        List<String> command = new ArrayList<>(List.of(
                MYSQL == null ? "mariadbd" : MYSQL,
                "--no-defaults",
                dataDirectory(),
                "--bind-address=" + HOST,
                "--port=" + port(),
                "--socket=" + process.directory.resolve("socket"),
                "--skip-name-resolve",
                "--loose-mysqlx=off",
                "--init-file=" + startUpScript));
        settings.forEach(setting -> command.add("--" + setting));
        return command;
    }

    @Override
    public String url(String database) {
        String address = HOST + ":" + port() + "/" + database;
        // Without TLS, so that a test's proxy can read along.
        return MYSQL == null
                ? "jdbc:mariadb://" + address
                : "jdbc:mysql://" + address + "?sslMode=DISABLED&allowPublicKeyRetrieval=true";
    }

    @Override
    String firstDatabase() {
        return "mysql";
    }
}
