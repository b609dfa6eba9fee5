package io.github.ratelimit.testing.database;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** The newest PostgreSQL that Debian's packages have installed, or else the one on the PATH. */
public final class PostgresServer extends DatabaseServer {

    private final List<String> settings;

    /** Starts a new server, with settings such as {@code max_connections=200}. */
    public PostgresServer(String... settings) {
        super("postgres", "QUIT");
        this.settings = List.of(settings);
        process.run(List.of(
                program("initdb"),
                "--pgdata=data",
                "--no-sync",
                "--encoding=UTF8",
                "--locale=C",
                "--auth=password",
                "--username=" + USER,
                "--pwfile=" + process.write("password", PASSWORD)));
        start();
    }

    private static String program(String name) {
        return Stream.ofNullable(new File("/usr/lib/postgresql").list())
                .flatMap(Arrays::stream)
                .sorted(Comparator.reverseOrder())
                .map(version -> Path.of("/usr/lib/postgresql", version, "bin", name))
                .filter(Files::isExecutable)
                .map(Path::toString)
                .findFirst()
                .orElse(name);
    }

    @Override
    List<String> command() {
        List<String> command =
                new ArrayList<>(List.of(program("postgres"), "-D", "data", "-h", HOST, "-p", "" + port(), "-k", ""));
        settings.forEach(setting -> command.add("--" + setting));
        return command;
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
