package io.github.ratelimit.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;

/** The server processes of one benchmark, on loopback, with a directory for their files. Closing this ends them. */
final class Servers implements AutoCloseable {
    static final String HOST = "127.0.0.1";

    final Path directory = Files.createTempDirectory("benchmark");

    private final List<Process> started = new CopyOnWriteArrayList<>();

    Servers() throws IOException {
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    static int freePort() throws IOException {
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return free.getLocalPort();
        }
    }

    /** Starts a server, and returns once it has printed that text. */
    void start(String readyText, List<String> command) throws IOException {
        Process process = launch(command);
        started.add(process);
        awaitText(process, readyText);
    }

    /** Returns once each server has printed that text too. */
    void awaitText(String text) {
        started.forEach(process -> awaitText(process, text));
    }

    /** The servers say too little after that to fill a pipe. */
    private static void awaitText(Process process, String text) {
        if (process.inputReader().lines().noneMatch(line -> line.contains(text))) {
            throw new IllegalStateException("A server has ended before it printed: " + text);
        }
    }

    /** Runs a program to its end. */
    void run(List<String> command) throws IOException {
        Process process = launch(command);
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.onExit().join().exitValue() != 0) {
            throw new IllegalStateException(command + ": " + output);
        }
    }

    private Process launch(List<String> command) throws IOException {
        return new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .start();
    }

    /** Returns the processor time that the servers and their children have used. */
    double cpuSeconds() {
        return started.stream()
                .flatMap(process -> Stream.concat(Stream.of(process.toHandle()), process.descendants()))
                .flatMap(process -> process.info().totalCpuDuration().stream())
                .mapToDouble(used -> (double) used.toNanos() / 1e9)
                .sum();
    }

    @Override
    public void close() {
        started.forEach(Process::destroy);
        started.forEach(process -> process.onExit().join());
        FileSystemUtils.deleteRecursively(directory.toFile());
    }
}
