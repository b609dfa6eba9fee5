package io.github.ratelimit.testing.database;

import java.nio.file.Path;
import java.util.List;

/** PgBouncer in transaction mode. It gives each transaction the session that has been idle longest, so none can count on its last. */
public final class PgBouncer extends DatabaseServer {

    private final Path settings;

    public PgBouncer(PostgresServer behind) {
        super("pgbouncer", "KILL");
        Path users = process.write("users", "\"" + USER + "\" \"" + PASSWORD + "\"\n");
        settings = process.write("pgbouncer.ini", """
                [databases]
                * = host=%s port=%d
                [pgbouncer]
                listen_addr = %s
                listen_port = %d
                unix_socket_dir =
                auth_type = plain
                auth_file = %s
                pool_mode = transaction
                server_round_robin = 1
                ignore_startup_parameters = extra_float_digits
                """.formatted(HOST, behind.port(), HOST, port(), users));
        start();
    }

    @Override
    List<String> command() {
        return List.of("pgbouncer", settings.toString());
    }

    @Override
    public String url(String database) {
        return "jdbc:postgresql://" + HOST + ":" + port() + "/" + database;
    }

    @Override
    String firstDatabase() {
        return "postgres";
    }
}
