package io.github.ratelimit.benchmarks;

import io.github.ratelimit.RateLimited;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** Limited routes on Netty, beside one that only writes the headers. */
final class WebFluxBenchmark {
    private static final int WAITING = 10_000;

    @RestController
    static class Handlers {
        @GetMapping({"/unlimited", "/filter", "/refused", "/waits"})
        Mono<String> constant() {
            return Mono.just("ok");
        }

        @GetMapping("/headers-only")
        Mono<String> headersOnly(ServerHttpResponse response) {
            HttpBenchmark.writeConstantFields(response.getHeaders()::set);
            return Mono.just("ok");
        }
    }

    /** Apart, so that the other routes do not go through its proxy. */
    @RestController
    @RateLimited(policy = "method", value = Apps.PLENTY_A_MINUTE)
    static class Annotated {
        @GetMapping("/annotation")
        Mono<String> mono() {
            return Mono.just("ok");
        }

        @GetMapping("/plain-annotation")
        String plain() {
            return "ok";
        }
    }

    private WebFluxBenchmark() {}

    static void print() throws IOException, InterruptedException {
        try (ConfigurableApplicationContext app =
                        EntryPoints.onNetty(HttpBenchmark.POLICIES, Handlers.class, Annotated.class);
                ConfigurableApplicationContext off =
                        EntryPoints.onNetty(Map.of("rate-limit.enabled", false), Handlers.class, Annotated.class)) {
            Map<String, String> urls = new LinkedHashMap<>();
            urls.put("headers-only, limiter off", Wrk.url(off, "headers-only"));
            Stream.of("headers-only", "filter", "annotation", "plain-annotation", "refused", "unlimited")
                    .forEach(route -> urls.put(route, Wrk.url(app, route)));
            urls.put("unlimited, limiter off", Wrk.url(off, "unlimited"));
            Wrk.compare(16, urls);
        }
    }

    static void printWaiting() throws IOException, InterruptedException {
        Map<String, Object> settings = Map.of(
                "rate-limit.policies.waits.paths", "/waits",
                "rate-limit.policies.waits.limit", "200/minute",
                "rate-limit.policies.waits.burst", 1,
                "rate-limit.policies.waits.max-wait", "1h");
        List<Process> callers = new ArrayList<>();
        try (ConfigurableApplicationContext app = EntryPoints.onNetty(settings, Handlers.class)) {
            Gauge waiting =
                    app.getBean(MeterRegistry.class).get("ratelimit.waiting").gauge();
            Main.heading("waiting requests", "threads in the JVM, apart from those that watch wrk");
            for (int connections : List.of(100, WAITING - 100)) {
                double goal = waiting.value() + connections - 1;
                callers.add(new ProcessBuilder(
                                "wrk", "-t1", "-c" + connections, "-d60s", "--timeout", "60s", Wrk.url(app, "waits"))
                        .start());
                while (waiting.value() < goal && callers.stream().allMatch(Process::isAlive)) {
                    Thread.sleep(100);
                }
                long threads = Thread.getAllStackTraces().keySet().stream()
                        .filter(thread -> !thread.getName().startsWith("process reaper"))
                        .count();
                Main.row("%,.0f | %d", waiting.value(), threads);
            }
        } finally {
            callers.forEach(Process::destroy);
        }
    }
}
