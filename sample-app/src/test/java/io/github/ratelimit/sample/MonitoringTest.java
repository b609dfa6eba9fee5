package io.github.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The alert rules and the dashboard under monitoring/, against promtool and a Prometheus that scrapes the bookshop. */
class MonitoringTest {

    private static final Path MONITORING =
            Path.of("../monitoring").toAbsolutePath().normalize();
    private static final Path RULES = MONITORING.resolve("alerts.yml");
    private static final Path MANUAL = MONITORING.resolveSibling("docs/dashboard.md");
    private static final JsonNode DASHBOARD = JsonMapper.shared().readTree(MONITORING.resolve("dashboard.json"));
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    @TempDir
    Path directory;

    private int port;

    private Programs programs;

    @BeforeEach
    void prepare() {
        programs = new Programs(directory, Duration.ofMinutes(1));
    }

    @AfterEach
    void stop() {
        programs.close();
    }

    @Test
    void theRulesAreValidAndPassTheirUnitTests() throws Exception {
        promtool("check", "rules", "--lint-fatal", RULES.toString());
        promtool("test", "rules", MONITORING.resolve("alerts-test.yml").toString());
    }

    @Test
    void theManualsPrometheusSettingsAreValid() throws Exception {
        String manual = Files.readString(MANUAL);
        Files.writeString(directory.resolve("prometheus.yml"), manual.split("```(yaml)?", -1)[1]);
        Files.copy(RULES, directory.resolve("alerts.yml"));
        promtool("check", "config", "prometheus.yml");
    }

    private void promtool(String... arguments) throws Exception {
        int exit = programs.start("promtool", arguments).waitFor();
        assertThat(exit).as(programs.log("promtool")).isZero();
    }

    @Test
    void everyRuleAndEveryQueryHasDataOnABadDay() throws IOException {
        int redisPort = Programs.freePort();
        Process redis = programs.startRedis(redisPort);
        try (ConfigurableApplicationContext app = startBookshop(redisPort)) {
            Prometheus prometheus = new Prometheus(programs, directory, RULES, port);
            programs.awaitLine("prometheus", "Server is ready");
            checkAQuietStart(prometheus);

            haveABadDay(prometheus, redis, redisPort);

            checkRules(prometheus);
            checkPanels(prometheus);
            checkVariables(prometheus);
        }
    }

    private ConfigurableApplicationContext startBookshop(int redisPort) {
        ConfigurableApplicationContext app = SpringApplication.run(
                BookshopApplication.class,
                "--spring.profiles.active=redis",
                "--server.address=127.0.0.1",
                "--server.port=0",
                "--spring.data.redis.host=127.0.0.1",
                "--spring.data.redis.port=" + redisPort,
                // A busy machine must not look like an outage.
                "--rate-limit.redis.timeout=5s",
                "--rate-limit.trusted-proxies=127.0.0.1",
                "--rate-limit.exclude=/actuator/**",
                "--rate-limit.local.max-keys=10",
                "--rate-limit.overload.max-concurrency=2",
                "--rate-limit.policies.crawlers.limit=3/hour",
                "--rate-limit.policies.checkout.circuit-breaker.failure-rate=50%");
        port = app.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
        return app;
    }

    private static void checkAQuietStart(Prometheus prometheus) {
        eventually(() -> assertThat(prometheus.values("count_over_time(ratelimit_keys[1m]) > 1"))
                .isNotEmpty());
        // A counter that first appeared with its count would hide that count from every alert.
        assertThat(List.of(
                        "ratelimit_overload_shed_total{cause='overload', priority='critical', mode='enforce'}",
                        "ratelimit_overload_shed_total{cause='circuit-open', priority='critical', mode='enforce'}",
                        "ratelimit_requests_total{policy='crawlers', plan='default', outcome='shadow-refused'}",
                        "ratelimit_requests_total{plan='pro', outcome='refused'}",
                        "ratelimit_redis_fallbacks_total{action='deny'}",
                        "ratelimit_keys_overflow_total"))
                .allSatisfy(counter ->
                        assertThat(prometheus.values(counter)).as(counter).containsExactly(0.0));
        for (JsonNode rule : prometheus.rules()) {
            assertThat(prometheus.values(rule.get("query").asString()))
                    .as(rule.get("name").asString())
                    .isEmpty();
        }
    }

    private void haveABadDay(Prometheus prometheus, Process redis, int redisPort) {
        IntStream.range(0, 60).forEach(i -> send("GET", "/api/hello", 1).join());
        assertThat(send("GET", "/partner/books", 1).join()).isEqualTo(401);
        List<CompletableFuture<Integer>> checkouts = IntStream.range(0, 40)
                .mapToObj(i -> send("POST", "/store/checkout", 1))
                .toList();
        assertThat(checkouts.stream().map(CompletableFuture::join)).contains(503);

        // Most of those were refused from memory, and the alert for a slow store needs enough calls.
        IntStream.range(100, 160)
                .forEach(client -> send("GET", "/api/hello", client).join());
        eventually(() -> {
            pauseRedis(redisPort);

            assertThat(
                            prometheus.values(
                                    "rate(ratelimit_redis_calls_seconds_sum[5m]) / rate(ratelimit_redis_calls_seconds_count[5m]) > 0.06 and increase(ratelimit_redis_calls_seconds_count[5m]) > 55"))
                    .isNotEmpty();
        });

        redis.destroyForcibly().onExit().join();
        eventually(() -> assertThat(prometheus.values("ratelimit_redis_up")).containsExactly(0.0));
        IntStream.range(2, 60)
                .forEach(client -> send("GET", "/api/hello", client).join());
    }

    /** Returns once Redis has answered again, after less than the bookshop's timeout. */
    private static void pauseRedis(int redisPort) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), redisPort)) {
            socket.getOutputStream().write("CLIENT PAUSE 3000\r\nQUIT\r\n".getBytes(StandardCharsets.US_ASCII));
            socket.getInputStream().readAllBytes();
        }
    }

    private static void checkRules(Prometheus prometheus) throws IOException {
        String unitTests = Files.readString(MONITORING.resolve("alerts-test.yml"));
        String manual = Files.readString(MANUAL);
        eventually(() -> assertThat(prometheus.rules())
                .isNotEmpty()
                .allSatisfy(rule -> assertThat(rule.get("state").asString())
                        .as(rule.get("name").asString())
                        .isIn("pending", "firing")));
        for (JsonNode rule : prometheus.rules()) {
            assertThat(unitTests).contains("- alertname: " + rule.get("name").asString() + "\n");
            assertThat(manual).contains("`" + rule.get("name").asString() + "`");
        }
    }

    private static void checkPanels(Prometheus prometheus) {
        List<JsonNode> queries = DASHBOARD.findParents("expr");
        assertThat(queries).hasSizeGreaterThan(20).allSatisfy(query -> {
            String expression = withVariables(query.get("expr").asString());
            assertThat(prometheus.values(expression)).as(expression).isNotEmpty();
            List<String> legend = Pattern.compile("\\{\\{(\\w+)}}")
                    .matcher(query.path("legendFormat").asString(""))
                    .results()
                    .map(label -> label.group(1))
                    .toList();
            assertThat(prometheus.labels(expression)).as(expression).containsAll(legend);
        });
    }

    private static void checkVariables(Prometheus prometheus) {
        assertThat(DASHBOARD.at("/templating/list").valueStream().filter(variable -> variable.has("allValue")))
                .hasSize(3)
                .allSatisfy(variable -> {
                    Matcher query = Pattern.compile("label_values\\((.*), (\\w+)\\)")
                            .matcher(withVariables(variable.get("query").asString()));
                    assertThat(query.matches()).isTrue();
                    assertThat(prometheus.labelValues(query.group(1), query.group(2)))
                            .as(query.group())
                            .isNotEmpty();
                });
    }

    /** Fills in what Grafana would. */
    private static String withVariables(String query) {
        return query.replace("$job", "bookshop")
                .replace("$instance", ".*")
                .replace("$policy", ".*")
                .replace("$__rate_interval", "5m")
                .replace("$__range", "3h");
    }

    private static void eventually(ThrowingRunnable check) {
        await().atMost(Duration.ofMinutes(1)).untilAsserted(check);
    }

    private CompletableFuture<Integer> send(String method, String path, int client) {
        return HTTP.sendAsync(
                        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                                .method(method, HttpRequest.BodyPublishers.noBody())
                                .header("X-Forwarded-For", "203.0.113." + client)
                                .build(),
                        HttpResponse.BodyHandlers.discarding())
                .thenApply(HttpResponse::statusCode);
    }
}
