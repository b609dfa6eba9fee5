package io.github.ratelimit.benchmarks;

import io.github.ratelimit.RateLimited;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Limited routes beside an unlimited one in the same Tomcat, under wrk on loopback. */
final class HttpBenchmark {
    static final Map<String, Object> POLICIES = Map.of(
            "rate-limit.policies.filter.paths", "/filter",
            "rate-limit.policies.filter.limit", Apps.PLENTY_A_MINUTE,
            "rate-limit.policies.refused.paths", "/refused",
            "rate-limit.policies.refused.limit", "1/hour");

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
            writeConstantFields(response::setHeader);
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

    static void writeConstantFields(BiConsumer<String, String> fields) {
        fields.accept("RateLimit-Policy", "\"filter\";q=10000000000;w=60");
        fields.accept("RateLimit", "\"filter\";a=9999999999;w=60;r=9999999999;t=60");
        fields.accept("RateLimit-Limit", "10000000000");
        fields.accept("RateLimit-Remaining", "9999999999");
        fields.accept("RateLimit-Reset", "60");
        fields.accept("X-RateLimit-Limit", "10000000000");
        fields.accept("X-RateLimit-Remaining", "9999999999");
        fields.accept("X-RateLimit-Reset", "1798761630");
    }

    static void print() throws IOException, InterruptedException {
        try (ConfigurableApplicationContext app =
                        Apps.start(WebApplicationType.SERVLET, POLICIES, Handlers.class, Annotated.class);
                // The gate covers a whole node, so its route has a Tomcat of its own.
                ConfigurableApplicationContext gated = Apps.start(
                        WebApplicationType.SERVLET,
                        Map.of("rate-limit.overload.target-latency", "200ms"),
                        Handlers.class,
                        Annotated.class)) {
            Map<String, String> urls = new LinkedHashMap<>();
            Stream.of("unlimited", "filter", "annotation", "refused", "headers-only")
                    .forEach(route -> urls.put(route, Wrk.url(app, route)));
            urls.put("gate", Wrk.url(gated, "gate"));
            Wrk.compare(16, urls);
        }
    }
}
