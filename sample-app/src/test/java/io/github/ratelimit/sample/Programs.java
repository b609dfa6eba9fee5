package io.github.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** The programs that a test runs beside the app, in one directory. Closing this ends them. */
final class Programs implements AutoCloseable {

    private final Path directory;
    private final Duration patience;
    private final List<Process> started = new ArrayList<>();

    Programs(Path directory, Duration patience) {
        this.directory = directory;
        this.patience = patience;
    }

    static File onPath(String program) {
        return Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
                .map(directory -> new File(directory, program))
                .filter(File::canExecute)
                .findFirst()
                .orElseThrow(() -> new AssertionError(program + " is not on the PATH. scripts/verify provides it."));
    }

    /** Starts a program from the PATH, with a log of its name. */
    Process start(String program, String... arguments) throws IOException {
        return launch(program, List.of(onPath(program).getAbsolutePath()), arguments);
    }

    Process startJava(String logName, String classPath, String... arguments) throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        return launch(logName, List.of(java, "-XX:TieredStopAtLevel=1", "-cp", classPath), arguments);
    }

    /** Returns once it serves. The environment variable REDIS_SERVER names another program, such as Valkey. */
    Process startRedis(int port) throws IOException {
        List<String> server = List.of(System.getenv().getOrDefault("REDIS_SERVER", "redis-server"));
        Process redis = launch("redis", server, "--bind", "127.0.0.1", "--port", "" + port, "--save", "");
        awaitLine("redis", "Ready to accept connections");
        return redis;
    }

    private Process launch(String logName, List<String> command, String... arguments) throws IOException {
        Process process = new ProcessBuilder(
                        Stream.concat(command.stream(), Stream.of(arguments)).toList())
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(logFile(logName).toFile())
                .start();
        started.add(process);
        return process;
    }

    private Path logFile(String name) {
        return directory.resolve(name + ".log");
    }

    String log(String name) throws IOException {
        return Files.readString(logFile(name));
    }

    void awaitLine(String logName, String text) {
        await().atMost(patience).untilAsserted(() -> assertThat(log(logName)).contains(text));
    }

    @Override
    public void close() {
        started.forEach(process -> process.destroyForcibly().onExit().join());
    }

    static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }
}
