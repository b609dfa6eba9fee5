package io.github.ratelimit.sample;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.web.client.RestClient;
import tools.jackson.databind.JsonNode;

/** A real Prometheus that scrapes one app five times a second, with the project's alert rules. */
final class Prometheus {

    private final RestClient api;

    Prometheus(Programs programs, Path directory, Path rules, int appPort) throws IOException {
        int port = Programs.freePort();
        Files.writeString(directory.resolve("prometheus.yml"), """
                global: { scrape_interval: 200ms, evaluation_interval: 200ms }
                rule_files: ['%s']
                scrape_configs:
                  - job_name: bookshop
                    metrics_path: /actuator/prometheus
                    static_configs: [{ targets: ['127.0.0.1:%d'] }]
                """.formatted(rules, appPort));
        programs.start(
                "prometheus",
                "--config.file=prometheus.yml",
                "--storage.tsdb.path=data",
                "--web.listen-address=127.0.0.1:" + port);
        api = RestClient.create("http://127.0.0.1:" + port + "/api/v1");
    }

    private JsonNode get(String template, Object... values) {
        return api.get().uri(template, values).retrieve().body(JsonNode.class).required("data");
    }

    private Stream<JsonNode> query(String expression) {
        return get("/query?query={query}", expression).required("result").valueStream();
    }

    List<String> labels(String expression) {
        return query(expression)
                .flatMap(series -> series.get("metric").propertyNames().stream())
                .toList();
    }

    /** Returns the value of each series that an expression has now, leaving out NaN. */
    List<Double> values(String expression) {
        return query(expression)
                .map(series -> Double.valueOf(series.at("/value/1").asString()))
                .filter(value -> !value.isNaN())
                .toList();
    }

    List<String> labelValues(String selector, String label) {
        return get("/label/{label}/values?{match}={selector}", label, "match[]", selector)
                .valueStream()
                .map(JsonNode::asString)
                .toList();
    }

    /** Returns the alert rules, each with its {@code name}, {@code query} and {@code state}. */
    List<JsonNode> rules() {
        return get("/rules").requiredAt("/groups/0/rules").valueStream().toList();
    }
}
