package io.github.ratelimit.benchmarks;

import com.netflix.concurrency.limits.Limiter;
import com.netflix.concurrency.limits.limiter.AbstractPartitionedLimiter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntToDoubleFunction;
import java.util.stream.Stream;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** More requests than a service can take: with the gate, with Netflix's limiter, and with neither. */
final class OverloadBenchmark {

    private static final int SECONDS = 18;
    private static final int SETTLED_FROM = 10;

    /** A load, and a service that has 8 workers unless it burns CPU. */
    enum Shape {
        THREE_TIMES_CAPACITY(600, 6, 40, 40, false),
        /** The critical requests stay at 100 a second. */
        TEN_TIMES_THE_LOAD(6_000, 60, 40, 40, false),
        /** The dependency has 200 a second left after 9 seconds, from 600. */
        TURNS_THREE_TIMES_SLOWER(600, 6, 13.3, 40, false),
        CPU_BOUND(600, 12, 10, 10, true);

        final int perSecond;
        final int criticalOneIn;
        final double millis;
        final double laterMillis;
        final boolean burnsCpu;

        Shape(int perSecond, int criticalOneIn, double millis, double laterMillis, boolean burnsCpu) {
            this.perSecond = perSecond;
            this.criticalOneIn = criticalOneIn;
            this.millis = millis;
            this.laterMillis = laterMillis;
            this.burnsCpu = burnsCpu;
        }
    }

    enum Protection {
        TARGET_LATENCY,
        NETFLIX,
        NONE
    }

    record Result(List<OpenLoop.Call> calls, Map<Integer, Double> limitBySecond) {

        Stream<OpenLoop.Call> between(int from, int to) {
            return calls.stream().filter(call -> call.due >= from * 1e9 && call.due < to * 1e9);
        }

        double criticalServed() {
            return between(SETTLED_FROM, SECONDS)
                    .filter(call -> call.critical)
                    .mapToDouble(call -> call.status == 200 ? 100 : 0)
                    .average()
                    .orElseThrow();
        }

        double servedPerSecond(int from, int to) {
            return (double) between(from, to).filter(call -> call.status == 200).count() / (to - from);
        }

        double p90Millis(int from, int to) {
            long[] sorted = between(from, to)
                    .filter(call -> call.status == 200)
                    .mapToLong(call -> call.latency)
                    .sorted()
                    .toArray();
            return sorted.length == 0 ? Double.NaN : sorted[sorted.length * 9 / 10] / 1e6;
        }
    }

    @RestController
    static class Service {

        private static final java.lang.management.ThreadMXBean THREADS =
                java.lang.management.ManagementFactory.getThreadMXBean();

        private final Semaphore workers = new Semaphore(8, true);
        volatile long nanos;
        volatile boolean burnsCpu;

        @GetMapping({"/checkout", "/search"})
        void serve() {
            if (burnsCpu) {
                for (long end = THREADS.getCurrentThreadCpuTime() + nanos; THREADS.getCurrentThreadCpuTime() < end; ) {
                    Thread.onSpinWait();
                }
                return;
            }
            workers.acquireUninterruptibly();
            for (long end = System.nanoTime() + nanos; System.nanoTime() < end; ) {
                LockSupport.parkNanos(end - System.nanoTime());
            }
            workers.release();
        }
    }

    /** What Netflix's servlet filter does, on its limiter with the default algorithm and a partition for each priority. */
    static class NetflixFilter extends HttpFilter {

        private static final long serialVersionUID = 1L;

        private static final class Builder extends AbstractPartitionedLimiter.Builder<Builder, HttpServletRequest> {
            @Override
            protected Builder self() {
                return this;
            }
        }

        private final transient Limiter<HttpServletRequest> limiter = new Builder()
                .partitionResolver(HttpServletRequest::getRequestURI)
                .partition("/checkout", 0.8)
                .partition("/search", 0.2)
                .build();

        @Override
        protected void doFilter(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
                throws IOException, ServletException {
            Optional<Limiter.Listener> place = limiter.acquire(request);
            if (place.isEmpty()) {
                response.setStatus(429);
                return;
            }
            try {
                chain.doFilter(request, response);
            } finally {
                place.get().onSuccess();
            }
        }
    }

    private OverloadBenchmark() {}

    static void print() throws IOException {
        System.out.printf(
                "%n| load | protection | critical served in time | served a second | p90, ms |%n|---|---|--:|--:|--:|%n");
        for (Shape shape : Shape.values()) {
            for (Protection protection : Protection.values()) {
                if (!(shape + " " + protection).matches(System.getProperty("only", ".*"))) {
                    continue;
                }
                Result result = run(shape, protection);
                System.out.printf(
                        Locale.ROOT,
                        "| %s | %s | %.1f%% | %.0f | %.0f |%n",
                        Main.words(shape),
                        Main.words(protection),
                        result.criticalServed(),
                        result.servedPerSecond(SETTLED_FROM, SECONDS),
                        result.p90Millis(SETTLED_FROM, SECONDS));
                if (shape == Shape.THREE_TIMES_CAPACITY && protection == Protection.TARGET_LATENCY) {
                    Files.writeString(Path.of("benchmarks/target/overload.svg"), chart(result));
                }
            }
        }
    }

    private static Result run(Shape shape, Protection protection) throws IOException {
        boolean ours = protection == Protection.TARGET_LATENCY;
        Map<String, Object> settings = !ours
                ? Map.of("rate-limit.enabled", false)
                : Map.of(
                        "rate-limit.overload.target-latency", "200ms",
                        "rate-limit.policies.checkout.paths", "/checkout",
                        "rate-limit.policies.checkout.priority", "critical");
        Class<?>[] beans = protection == Protection.NETFLIX
                ? new Class<?>[] {Service.class, NetflixFilter.class}
                : new Class<?>[] {Service.class};
        try (ConfigurableApplicationContext app = Apps.start(WebApplicationType.SERVLET, settings, beans)) {
            Service service = app.getBean(Service.class);
            OpenLoop crowd = new OpenLoop(app.getEnvironment().getRequiredProperty("local.server.port", Integer.class));
            service.burnsCpu = shape.burnsCpu;
            service.nanos = (long) (shape.millis * 1e6);
            crowd.run(50, shape.criticalOneIn, 2, now -> {});

            Gauge limit = app.getBean(MeterRegistry.class)
                    .find("ratelimit.overload.limit")
                    .gauge();
            Map<Integer, Double> limits = new HashMap<>();
            List<OpenLoop.Call> calls = crowd.run(shape.perSecond, shape.criticalOneIn, SECONDS, now -> {
                int second = (int) TimeUnit.NANOSECONDS.toSeconds(now);
                service.nanos = (long) (1e6 * (second < SECONDS / 2 ? shape.millis : shape.laterMillis));
                if (limit != null && second < SECONDS) {
                    limits.put(second, limit.value());
                }
            });
            // Lets the backlog of an unprotected run drain.
            service.nanos = 0;
            return new Result(calls, limits);
        }
    }

    private static String chart(Result result) {
        Map<String, IntToDoubleFunction> lines = new LinkedHashMap<>();
        lines.put("offered, a second", second ->
                (double) result.between(second, second + 1).count());
        lines.put("served, a second", second -> result.servedPerSecond(second, second + 1));
        lines.put("p90 latency, ms", second -> result.p90Millis(second, second + 1));
        lines.put("limit, in flight", second -> result.limitBySecond().getOrDefault(second, Double.NaN));
        return LineChart.draw("Three times the capacity, with target-latency: 200ms", SECONDS, lines);
    }
}
