package io.github.ratelimit.testing.database;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A server's process and its directory, which are both gone when the JVM ends. */
public final class ServerProcess implements AutoCloseable {

    private static final boolean IS_ROOT = System.getProperty("user.name").equals("root");
    private static final Duration START_UP = Duration.ofMinutes(2);

    public final int port;
    final Path directory;

    private final String stopSignal;
    private final Thread reaper = new Thread(this::remove);
    private volatile @Nullable Process process;

    /** Makes the directory. {@code stopSignal} ends the server at once, with any processes that it has started. */
    public ServerProcess(String name, String stopSignal) {
        this.stopSignal = stopSignal;
        port = freePort();
        try {
            directory = Files.createTempDirectory(name);
            if (IS_ROOT) {
                UserPrincipal nobody = directory
                        .getFileSystem()
                        .getUserPrincipalLookupService()
                        .lookupPrincipalByName("nobody");
                Files.setOwner(directory, nobody);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Runtime.getRuntime().addShutdownHook(reaper);
    }

    public static int freePort() {
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return free.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Path write(String file, String text) {
        try {
            return Files.writeString(directory.resolve(file), text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Runs a program to its end. */
    public void run(List<String> command) {
        if (launch(command).onExit().join().exitValue() != 0) {
            throw new IllegalStateException(command + " failed:\n" + log());
        }
    }

    /** Starts the server, and waits until {@code connect} no longer throws. */
    public void start(List<String> command, Callable<? extends AutoCloseable> connect) {
        Process process = launch(command);
        this.process = process;
        long deadline = System.nanoTime() + START_UP.toNanos();
        while (true) {
            try {
                connect.call().close();
                return;
            } catch (Exception e) {
                if (!process.isAlive() || System.nanoTime() - deadline > 0) {
                    throw new IllegalStateException(command + " did not start:\n" + log(), e);
                }
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
            }
        }
    }

    /** Waits until the server has printed a text. */
    public void awaitLog(String text) {
        long deadline = System.nanoTime() + START_UP.toNanos();
        while (!log().contains(text)) {
            if (System.nanoTime() - deadline > 0) {
                throw new IllegalStateException("The server did not print '" + text + "':\n" + log());
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
        }
    }

    /** These servers refuse to run as root. */
    private Process launch(List<String> command) {
        List<String> whole = new ArrayList<>(
                IS_ROOT ? List.of("setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups") : List.of());
        whole.addAll(command);
        try {
            return new ProcessBuilder(whole)
                    .directory(directory.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(
                            directory.resolve("log").toFile()))
                    .start();
        } catch (IOException e) {
            throw new IllegalStateException(
                    "These tests need " + command.get(0) + ". Run scripts/verify, which installs it.", e);
        }
    }

    String log() {
        try {
            return new String(Files.readAllBytes(directory.resolve("log")), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void kill() {
        Process process = this.process;
        if (process == null || !process.isAlive()) {
            return;
        }
        try {
            new ProcessBuilder("sh", "-c", "kill -" + stopSignal + " " + process.pid()).start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        process.onExit().join();
    }

    private void remove() {
        kill();
        try (Stream<Path> files = Files.walk(directory)) {
            files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        remove();
        Runtime.getRuntime().removeShutdownHook(reaper);
    }
}
