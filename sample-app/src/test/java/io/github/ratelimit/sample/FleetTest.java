package io.github.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two processes of the bookshop under the {@code redis} profile, on one real Redis. */
class FleetTest {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    @TempDir
    Path directory;

    private Programs programs;

    @BeforeEach
    void prepare() {
        programs = new Programs(directory, Duration.ofMinutes(2));
    }

    @AfterEach
    void stop() {
        programs.close();
    }

    @Test
    void ofAThousandRacingRequestsExactlyTheLimitPasses() throws IOException {
        int redisPort = Programs.freePort();
        Process redis = programs.startRedis(redisPort);
        List<Integer> ports = List.of(Programs.freePort(), Programs.freePort());
        for (int port : ports) {
            programs.startJava(
                    "node-" + port,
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
        ports.forEach(port -> programs.awaitLine("node-" + port, "Started BookshopApplication"));

        Map<Integer, Long> statuses =
                IntStream.range(0, 1_000).mapToObj(i -> get(ports.get(i % 2), "/api/hello")).toList().stream()
                        .collect(Collectors.groupingBy(CompletableFuture::join, Collectors.counting()));
        assertThat(statuses).isEqualTo(Map.of(200, 50L, 429, 950L));

        redis.destroyForcibly().onExit().join();
        for (int port : ports) {
            programs.awaitLine("node-" + port, "Redis failed");
            assertThat(get(port, "/api/hello").join())
                    .as("a spent client, without Redis")
                    .isEqualTo(429);
            assertThat(get(port, "/api/bestsellers").join()).isEqualTo(200);
            assertThat(get(port, "/actuator/health").join()).isEqualTo(200);
        }
    }

    private static CompletableFuture<Integer> get(int port, String path) {
        return HTTP.sendAsync(
                        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                                .build(),
                        HttpResponse.BodyHandlers.discarding())
                .thenApply(HttpResponse::statusCode);
    }
}
