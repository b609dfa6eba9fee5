package io.github.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two processes of the bookshop under the {@code redis} profile, on one real Redis. */
class FleetTest {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final List<Process> processes = new ArrayList<>();

    @TempDir
    Path logs;

    @AfterEach
    void stop() {
        processes.forEach(process -> process.destroyForcibly().onExit().join());
    }

    @Test
    void ofAThousandRacingRequestsExactlyTheLimitPasses() throws IOException {
        int redisPort = freePort();
        Process redis = start(
                redisPort,
                System.getenv().getOrDefault("REDIS_SERVER", "redis-server"),
                "--bind",
                "127.0.0.1",
                "--port",
                "" + redisPort,
                "--save",
                "");
        awaitLine(redisPort, "Ready to accept connections");
        List<Integer> ports = List.of(freePort(), freePort());
        for (int port : ports) {
            start(
                    port,
                    Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                    "-XX:TieredStopAtLevel=1",
                    "-cp",
                    System.getProperty("java.class.path"),
                    BookshopApplication.class.getName(),
                    "--spring.profiles.active=redis",
                    "--server.address=127.0.0.1",
                    "--server.port=" + port,
                    "--spring.data.redis.host=127.0.0.1",
                    "--spring.data.redis.port=" + redisPort,
                    // A busy machine must not look like an outage.
                    "--rate-limit.redis.timeout=5s",
                    "--rate-limit.policies.hello.limit=50/hour");
        }
        ports.forEach(port -> awaitLine(port, "Started BookshopApplication"));

        Map<Integer, Long> statuses =
                IntStream.range(0, 1_000).mapToObj(i -> get(ports.get(i % 2), "/api/hello")).toList().stream()
                        .collect(Collectors.groupingBy(CompletableFuture::join, Collectors.counting()));
        assertThat(statuses).isEqualTo(Map.of(200, 50L, 429, 950L));

        redis.destroyForcibly().onExit().join();
        for (int port : ports) {
            awaitLine(port, "Redis failed");
            assertThat(get(port, "/api/hello").join())
                    .as("a spent client, without Redis")
                    .isEqualTo(429);
            assertThat(get(port, "/api/bestsellers").join()).isEqualTo(200);
            assertThat(get(port, "/actuator/health").join()).isEqualTo(200);
        }
    }

    private Process start(int port, String... command) throws IOException {
        Process process = new ProcessBuilder(command)
                .directory(logs.toFile())
                .redirectErrorStream(true)
                .redirectOutput(logs.resolve(port + ".log").toFile())
                .start();
        processes.add(process);
        return process;
    }

    private void awaitLine(int port, String text) {
        await().atMost(Duration.ofMinutes(2))
                .untilAsserted(() -> assertThat(Files.readString(logs.resolve(port + ".log")))
                        .contains(text));
    }

    private static CompletableFuture<Integer> get(int port, String path) {
        return HTTP.sendAsync(
                        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                                .build(),
                        HttpResponse.BodyHandlers.discarding())
                .thenApply(HttpResponse::statusCode);
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }
}
