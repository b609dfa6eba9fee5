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
import java.util.Arrays;
import java.util.stream.Stream;

/** The programs that tests run beside the app. */
final class Programs {

    private Programs() {}

    static File onPath(String program) {
        return Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
                .map(directory -> new File(directory, program))
                .filter(File::canExecute)
                .findFirst()
                .orElseThrow(() -> new AssertionError(program + " is not on the PATH. scripts/verify provides it."));
    }

    /** Starts a program in a directory, with its output in the file that {@link #log} names. */
    static Process start(Path directory, String program, String... arguments) throws IOException {
        return new ProcessBuilder(Stream.concat(Stream.of(onPath(program).getAbsolutePath()), Stream.of(arguments))
                        .toList())
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log(directory, program).toFile())
                .start();
    }

    static Path log(Path directory, String program) {
        return directory.resolve(program + ".log");
    }

    static void awaitLine(Path directory, String program, String text) {
        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(() ->
                        assertThat(Files.readString(log(directory, program))).contains(text));
    }

    static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }
}
