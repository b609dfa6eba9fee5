package io.github.ratelimit.benchmarks;

import io.github.ratelimit.client.RateLimitInterceptor;
import java.io.InterruptedIOException;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** Twenty threads make 1,000 calls to a route that allows 50 a second, through the interceptor and with plain retry. */
public final class ClientBenchmark {

    private static final int THREADS = 20;
    private static final int CALLS = 1_000;
    private static final int A_SECOND = 50;
    private static final int WARM_UP_CALLS = 20_000;

    /** The first 50 may pass at once, and each further 50 a second later. */
    private static final double IDEAL_SECONDS = (CALLS - A_SECOND) / (double) A_SECOND;

    private record Result(double seconds, int metRefusal, int requests, int failed) {}

    @RestController
    static class Routes {

        @GetMapping("/client/{route}")
        String answer() {
            return "ok";
        }
    }

    private ClientBenchmark() {}

    public static void main(String[] arguments) throws InterruptedException, ExecutionException {
        run();
    }

    static void run() throws InterruptedException, ExecutionException {
        Map<String, Object> settings = Map.of(
                "rate-limit.policies.warm.paths",
                "/client/warm",
                "rate-limit.policies.warm.limit",
                Apps.PLENTY_A_MINUTE,
                "rate-limit.policies.paced.paths",
                "/client/paced",
                "rate-limit.policies.paced.limit",
                A_SECOND + "/second",
                "rate-limit.policies.plain.paths",
                "/client/plain",
                "rate-limit.policies.plain.limit",
                A_SECOND + "/second");
        try (ConfigurableApplicationContext app = Apps.start(WebApplicationType.SERVLET, settings, Routes.class)) {
            String base = "http://127.0.0.1:" + app.getEnvironment().getProperty("local.server.port") + "/client/";
            measure(base + "warm", WARM_UP_CALLS, RateLimitInterceptor.withDefaults());
            System.out.printf(
                    "%n| client | seconds | times the ideal | calls that met a 429 | requests sent | calls that failed |%n");
            System.out.println("|---|--:|--:|--:|--:|--:|");
            print("`RateLimitInterceptor`", measure(base + "paced", CALLS, RateLimitInterceptor.withDefaults()));
            print("plain retry with backoff", measure(base + "plain", CALLS, plainRetry()));
        }
    }

    /** Reads no headers. Its attempts and its full-jitter backoff are the interceptor's own defaults. */
    private static ClientHttpRequestInterceptor plainRetry() {
        return (request, body, execution) -> {
            for (int attempt = 1; ; attempt++) {
                ClientHttpResponse response = execution.execute(request, body);
                if (response.getStatusCode().value() != 429 || attempt == 5) {
                    return response;
                }
                response.close();
                try {
                    Thread.sleep(ThreadLocalRandom.current().nextLong(500L << (attempt - 1)));
                } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                    throw new InterruptedIOException();
                }
            }
        };
    }

    private static Result measure(String url, int calls, ClientHttpRequestInterceptor contender)
            throws InterruptedException, ExecutionException {
        AtomicInteger left = new AtomicInteger(calls);
        AtomicInteger requests = new AtomicInteger();
        AtomicInteger metRefusal = new AtomicInteger();
        AtomicInteger failed = new AtomicInteger();
        Callable<Boolean> caller = () -> {
            AtomicInteger refusals = new AtomicInteger();
            RestClient client = RestClient.builder()
                    .requestFactory(new SimpleClientHttpRequestFactory())
                    .requestInterceptor(contender)
                    .requestInterceptor((request, body, execution) -> {
                        ClientHttpResponse response = execution.execute(request, body);
                        requests.incrementAndGet();
                        refusals.addAndGet(response.getStatusCode().value() == 429 ? 1 : 0);
                        return response;
                    })
                    .defaultStatusHandler(status -> status.isError(), (request, response) -> failed.incrementAndGet())
                    .build();
            while (left.getAndDecrement() > 0) {
                client.get().uri(url).retrieve().toBodilessEntity();
                metRefusal.addAndGet(Math.min(1, refusals.getAndSet(0)));
            }
            return true;
        };
        ExecutorService threads = Executors.newFixedThreadPool(THREADS);
        try {
            long start = System.nanoTime();
            List<Future<Boolean>> callers = threads.invokeAll(Collections.nCopies(THREADS, caller));
            double seconds = (System.nanoTime() - start) / 1e9;
            for (Future<Boolean> finished : callers) {
                finished.get();
            }
            return new Result(seconds, metRefusal.get(), requests.get(), failed.get());
        } finally {
            threads.shutdown();
        }
    }

    private static void print(String client, Result result) {
        System.out.printf(
                Locale.ROOT,
                "| %s | %.1f | %.2f | %.1f%% | %,d | %d |%n",
                client,
                result.seconds(),
                result.seconds() / IDEAL_SECONDS,
                100.0 * result.metRefusal() / CALLS,
                result.requests(),
                result.failed());
    }
}
