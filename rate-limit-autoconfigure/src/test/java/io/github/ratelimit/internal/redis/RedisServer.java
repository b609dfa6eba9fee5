package io.github.ratelimit.internal.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.testing.Eventually;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.springframework.util.FileSystemUtils;
import redis.clients.jedis.Jedis;

/** A real server on a free loopback port. The environment variable REDIS_SERVER names another program, such as Valkey. */
final class RedisServer implements AutoCloseable {

    static final String HOST = "127.0.0.1";

    final int port = freePort();
    private final List<String> command;
    private final Path directory;
    private final Thread reaper = new Thread(this::kill);
    private volatile Process process;

    RedisServer(String... settings) {
        this(List.of(), settings);
    }

    private RedisServer(List<String> arguments, String... settings) {
        try {
            directory = Files.createTempDirectory("redis");
            List<String> lines =
                    new ArrayList<>(List.of("bind " + HOST, "port " + port, "save \"\"", "dir \"" + directory + "\""));
            lines.addAll(List.of(settings));
            command = new ArrayList<>(List.of(
                    System.getenv().getOrDefault("REDIS_SERVER", "redis-server"),
                    Files.write(directory.resolve("redis.conf"), lines).toString()));
            command.addAll(arguments);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Runtime.getRuntime().addShutdownHook(reaper);
        start();
    }

    static RedisServer sentinelOf(RedisServer master) {
        return new RedisServer(
                List.of("--sentinel"),
                "sentinel monitor main " + HOST + " " + master.port + " 1",
                "sentinel down-after-milliseconds main 1000",
                "sentinel failover-timeout main 3000");
    }

    static int freePort() {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void start() {
        try {
            process = new ProcessBuilder(command)
                    .redirectErrorStream(true)
                    .redirectOutput(directory.resolve("log").toFile())
                    .start();
        } catch (IOException e) {
            throw new IllegalStateException("These tests need redis-server. Run scripts/verify, which installs it.", e);
        }
        Eventually.holds(() -> {
            String log = log();
            if (!process.isAlive()) {
                throw new IllegalStateException(log);
            }
            assertThat(log).containsAnyOf("Ready to accept connections", "+monitor");
        });
    }

    String log() throws IOException {
        return Files.readString(directory.resolve("log"));
    }

    <T> T ask(Function<Jedis, T> question) {
        try (Jedis jedis = new Jedis(HOST, port, 30_000)) {
            return question.apply(jedis);
        }
    }

    void tell(Consumer<Jedis> order) {
        ask(jedis -> {
            order.accept(jedis);
            return "";
        });
    }

    /** Returns the keys that hold clients' states. */
    List<String> states() {
        return ask(jedis -> jedis.keys("*")).stream()
                .filter(key -> !key.contains("@"))
                .toList();
    }

    long scriptCalls() {
        return Pattern.compile("cmdstat_eval(?:sha)?:calls=(\\d+)")
                .matcher(ask(jedis -> jedis.info("commandstats")))
                .results()
                .mapToLong(match -> Long.parseLong(match.group(1)))
                .sum();
    }

    void freeze() {
        signal("STOP");
    }

    void thaw() {
        signal("CONT");
    }

    private void signal(String name) {
        try {
            assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                            .start()
                            .onExit()
                            .join()
                            .exitValue())
                    .isZero();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        kill();
        Runtime.getRuntime().removeShutdownHook(reaper);
        FileSystemUtils.deleteRecursively(directory.toFile());
    }
}
