package io.github.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.ratelimit.testing.database.DatabaseServer;
import io.github.ratelimit.testing.database.PostgresServer;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.json.JsonMapper;

/** Several processes of the bookshop on one real server. */
class FleetTest {

    private static final int CALLERS = 12;
    private static final String REVIEWS = "/api/books/1/reviews";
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
    void onRedisExactlyTheLimitPassesAndASpentClientStaysSpentWithoutIt() throws IOException {
        int redisPort = Programs.freePort();
        Process redis = programs.startRedis(redisPort);
        List<Integer> ports = List.copyOf(
                startNodes(2, "redis", "--spring.data.redis.host=127.0.0.1", "--spring.data.redis.port=" + redisPort)
                        .keySet());

        assertThat(raceAThousand(ports)).isEqualTo(Map.of(200, 50L, 429, 950L));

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

    @Test
    void onPostgresExactlyTheLimitPassesAndAQuotaOutlastsCrashes() throws Exception {
        try (PostgresServer postgres = new PostgresServer()) {
            Map<Integer, Process> nodes = startNodes(
                    3,
                    "jdbc",
                    "--spring.datasource.url=" + postgres.createDatabase("shop"),
                    "--spring.datasource.username=" + DatabaseServer.USER,
                    "--spring.datasource.password=" + DatabaseServer.PASSWORD,
                    "--rate-limit.policies.reviews.limit=1000000/minute",
                    "--rate-limit.policies.reviews.quota=1000000/month");
            List<Integer> ports = List.copyOf(nodes.keySet());
            assertThat(raceAThousand(ports)).isEqualTo(Map.of(200, 50L, 429, 950L));

            AtomicLong served = new AtomicLong();
            AtomicBoolean running = new AtomicBoolean(true);
            List<CompletableFuture<Void>> callers = IntStream.range(0, CALLERS)
                    .mapToObj(i -> CompletableFuture.runAsync(
                            () -> callWhile(running, ports.get(i % 3), served), task -> new Thread(task).start()))
                    .toList();
            try {
                awaitMore(served);
                nodes.get(ports.get(2)).destroyForcibly().onExit().join();
                awaitMore(served);
                postgres.crash();
                ports.subList(0, 2).forEach(port -> programs.awaitLine("node-" + port, "database failed"));
                awaitMore(served);
                postgres.start();
                ports.subList(0, 2).forEach(port -> programs.awaitLine("node-" + port, "answers again"));
                awaitMore(served);
            } finally {
                running.set(false);
            }
            callers.forEach(CompletableFuture::join);

            // The node that was killed may have charged requests that it never answered.
            await().untilAsserted(() ->
                    assertThat(storedQuota(ports.get(0))).isBetween(served.get(), served.get() + CALLERS / 3));
        }
    }

    /** Returns the processes by their ports. */
    private Map<Integer, Process> startNodes(int count, String store, String... settings) throws IOException {
        Map<Integer, Process> nodes = new LinkedHashMap<>();
        while (nodes.size() < count) {
            int port = Programs.freePort();
            Stream<String> arguments = Stream.of(
                    BookshopApplication.class.getName(),
                    "--spring.profiles.active=" + store,
                    "--server.address=127.0.0.1",
                    "--server.port=" + port,
                    // A busy machine must not look like an outage, or like overload.
                    "--rate-limit." + store + ".timeout=5s",
                    "--rate-limit.overload.target-latency=1m",
                    "--rate-limit.policies.hello.limit=50/hour");
            nodes.put(
                    port,
                    programs.startJava(
                            "node-" + port,
                            System.getProperty("java.class.path"),
                            Stream.concat(arguments, Stream.of(settings)).toArray(String[]::new)));
        }
        nodes.keySet().forEach(port -> programs.awaitLine("node-" + port, "Started BookshopApplication"));
        return nodes;
    }

    private static Map<Integer, Long> raceAThousand(List<Integer> ports) {
        return IntStream.range(0, 1_000).mapToObj(i -> get(ports.get(i % ports.size()), "/api/hello")).toList().stream()
                .collect(Collectors.groupingBy(CompletableFuture::join, Collectors.counting()));
    }

    /** Stops early if its node has died. */
    private static void callWhile(AtomicBoolean running, int port, AtomicLong served) {
        while (running.get()) {
            int status = get(port, REVIEWS).exceptionally(dead -> 0).join();
            if (status == 0) {
                return;
            }
            assertThat(status).isEqualTo(200);
            served.incrementAndGet();
        }
    }

    private static void awaitMore(AtomicLong served) {
        long target = served.get() + 300;
        await().atMost(Duration.ofMinutes(1)).until(() -> served.get() >= target);
    }

    private static long storedQuota(int port) throws IOException, InterruptedException {
        HttpRequest report = HttpRequest.newBuilder(
                        URI.create("http://127.0.0.1:" + port + "/actuator/ratelimits/reviews?key=127.0.0.1"))
                .build();
        String body = HTTP.send(report, HttpResponse.BodyHandlers.ofString()).body();
        return JsonMapper.shared().readTree(body).at("/usage/1/used").asLong();
    }

    private static CompletableFuture<Integer> get(int port, String path) {
        return HTTP.sendAsync(
                        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                                .build(),
                        HttpResponse.BodyHandlers.discarding())
                .thenApply(HttpResponse::statusCode);
    }
}
