package io.github.ratelimit.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ratelimit.RateLimited;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Limited routes beside an unlimited one in the same Tomcat, under wrk on loopback. */
final class HttpBenchmark {

    static final String BASELINE = "unlimited";

    private static final List<String> ROUTES =
            List.of(BASELINE, "filter", "annotation", "refused", "headers-only", "gate");
    private static final int WARM_UP_ROUNDS = 3;
    private static final int ROUNDS = Integer.getInteger("rounds", 15);
    private static final Pattern THROUGHPUT = Pattern.compile("Requests/sec:\\s+([0-9.]+)");

    @RestController
    static class Handlers {

        @GetMapping("/unlimited")
        String unlimited() {
            return "ok";
        }

        @GetMapping("/filter")
        String filter() {
            return "ok";
        }

        @GetMapping("/gate")
        String gate() {
            return "ok";
        }

        @GetMapping("/refused")
        String refused() {
            return "ok";
        }

        /** The floor: no limiter, and the same eight fields as constants. */
        @GetMapping("/headers-only")
        String headersOnly(HttpServletResponse response) {
            response.setHeader("RateLimit-Policy", "\"filter\";q=10000000000;w=60");
            response.setHeader("RateLimit", "\"filter\";a=9999999999;w=60;r=9999999999;t=60");
            response.setHeader("RateLimit-Limit", "10000000000");
            response.setHeader("RateLimit-Remaining", "9999999999");
            response.setHeader("RateLimit-Reset", "60");
            response.setHeader("X-RateLimit-Limit", "10000000000");
            response.setHeader("X-RateLimit-Remaining", "9999999999");
            response.setHeader("X-RateLimit-Reset", "1798761630");
            return "ok";
        }
    }

    /** Apart, so that the other routes do not go through its proxy. */
    @RestController
    static class Annotated {

        @RateLimited(policy = "method", value = Apps.PLENTY_A_MINUTE)
        @GetMapping("/annotation")
        String annotation() {
            return "ok";
        }
    }

    private HttpBenchmark() {}

    /** Returns each route's requests a second in each round. Routes take turns, so that drift hits all alike. */
    static Map<String, List<Double>> run() throws IOException, InterruptedException {
        Map<String, Object> settings = Map.of(
                "rate-limit.policies.filter.paths", "/filter",
                "rate-limit.policies.filter.limit", Apps.PLENTY_A_MINUTE,
                "rate-limit.policies.refused.paths", "/refused",
                "rate-limit.policies.refused.limit", "1/hour");
        Map<String, List<Double>> results = new LinkedHashMap<>();
        try (ConfigurableApplicationContext app =
                        Apps.start(WebApplicationType.SERVLET, settings, Handlers.class, Annotated.class);
                // The gate covers a whole node, so its route has a Tomcat of its own.
                ConfigurableApplicationContext gated = Apps.start(
                        WebApplicationType.SERVLET,
                        Map.of("rate-limit.overload.target-latency", "200ms"),
                        Handlers.class,
                        Annotated.class)) {
            for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
                for (String route : ROUTES) {
                    String port = (route.equals("gate") ? gated : app)
                            .getEnvironment()
                            .getProperty("local.server.port");
                    double throughput =
                            wrk("http://127.0.0.1:" + port + "/" + route, round < 0 ? 2 : 1, route.equals("refused"));
                    if (round >= 0) {
                        results.computeIfAbsent(route, absent -> new ArrayList<>())
                                .add(throughput);
                    }
                }
            }
        }
        return results;
    }

    private static double wrk(String url, int seconds, boolean refused) throws IOException, InterruptedException {
        Process wrk = new ProcessBuilder("wrk", "-t1", "-c16", "-d" + seconds + "s", url)
                .redirectErrorStream(true)
                .start();
        String output = new String(wrk.getInputStream().readAllBytes(), UTF_8);
        Matcher throughput = THROUGHPUT.matcher(output);
        if (wrk.waitFor() != 0 || !throughput.find() || output.contains("Non-2xx") != refused) {
            throw new IllegalStateException(output);
        }
        return Double.parseDouble(throughput.group(1));
    }
}
