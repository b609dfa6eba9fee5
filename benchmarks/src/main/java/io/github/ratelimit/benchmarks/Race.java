package io.github.ratelimit.benchmarks;

import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.distributed.proxy.ProxyManager;
import io.github.ratelimit.RateLimited;
import io.github.ratelimit.RateLimiter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;

/** An app on a shared store, whose decisions take turns with other contenders' on the same server. */
final class Race implements AutoCloseable {
    static final List<String> KEYS =
            IntStream.range(0, 10_000).mapToObj(Apps::address).toList();

    private static final long PER_MINUTE = 100_000_000;
    private static final String RATE = PER_MINUTE + "/minute";
    private static final int ROUNDS = 11;
    private static final Duration WARM_UP = Duration.ofSeconds(3);
    private static final Duration ROUND = Duration.ofMillis(800);

    /** One round: decisions a second, and the microseconds of the server's CPU that each took. */
    record Speed(double perSecond, double serverMicros) {}

    static class ThreePolicies {
        @RateLimited(policy = "bucket", key = "#key")
        @RateLimited(policy = "second-bucket", key = "#key")
        @RateLimited(policy = "third-bucket", key = "#key")
        public boolean call(String key) {
            return true;
        }
    }

    private final String store;
    private final ConfigurableApplicationContext app;

    /** Starts the app. The initializer adds the bean through which it reaches the server. */
    Race(String store, Map<String, Object> more, ApplicationContextInitializer<GenericApplicationContext> connection) {
        Map<String, Object> settings = new HashMap<>(more);
        settings.put("spring.application.name", "shop");
        settings.put("rate-limit.store", store);
        // The contenders keep both cores busy, and a decision that is made in an outage would flatter ours.
        settings.put("rate-limit." + store + ".timeout", "10s");
        for (String bucket : List.of("bucket", "second-bucket", "third-bucket")) {
            settings.put("rate-limit.policies." + bucket + ".limit", RATE);
            settings.put("rate-limit.policies." + bucket + ".algorithm", "token-bucket");
        }
        settings.put("rate-limit.policies.log.limit", RATE);
        settings.put("rate-limit.policies.quota.quota", Apps.PLENTY + "/month");

        this.store = store;
        this.app = Apps.builder(WebApplicationType.NONE, settings, ThreePolicies.class)
                .initializers(connection)
                .run();
    }

    RateLimiter limiter() {
        return app.getBean(RateLimiter.class);
    }

    Predicate<String> ours(String policy) {
        RateLimiter limiter = limiter();
        return key -> limiter.tryAcquire(policy, key).allowed();
    }

    /** Returns a token bucket, a sliding log and a quota, to which the peers can be added. */
    Map<String, Predicate<String>> ourKinds() {
        Map<String, Predicate<String>> contenders = new LinkedHashMap<>();
        contenders.put("token bucket", ours("bucket"));
        contenders.put("sliding log", ours("log"));
        contenders.put("quota", ours("quota"));
        return contenders;
    }

    /** Returns an annotated method with three token buckets, and three calls to a peer. */
    Map<String, Predicate<String>> threePolicies(Predicate<String> peer) {
        Map<String, Predicate<String>> contenders = new LinkedHashMap<>();
        contenders.put("token buckets", app.getBean(ThreePolicies.class)::call);
        contenders.put("Bucket4j", key -> peer.test("a" + key) && peer.test("b" + key) && peer.test("c" + key));
        return contenders;
    }

    /** Returns Bucket4j with the same rate as our policies. */
    static <K> Predicate<String> peer(ProxyManager<K> buckets, Function<String, K> keys) {
        return peer(buckets, keys, PER_MINUTE, Duration.ofMinutes(1));
    }

    static <K> Predicate<String> peer(ProxyManager<K> buckets, Function<String, K> keys, long count, Duration period) {
        BucketConfiguration limit = BucketConfiguration.builder()
                .addLimit(bandwidth -> bandwidth.capacity(count).refillGreedy(count, period))
                .build();
        return key -> buckets.getProxy(keys.apply(key), () -> limit)
                .tryConsumeAndReturnRemaining(1)
                .isConsumed();
    }

    /** Prints each contender's median round, and how it compares with the fastest whose name starts with Bucket4j. */
    void print(String work, int threads, int keys, Map<String, Predicate<String>> contenders) {
        Map<String, Speed> medians = medians(threads, keys, contenders);
        OptionalDouble peer = medians.entrySet().stream()
                .filter(each -> each.getKey().startsWith("Bucket4j"))
                .mapToDouble(each -> each.getValue().perSecond())
                .max();
        medians.forEach((name, speed) -> Main.row(
                "%s, %s | %,.0f | %s | %.1f",
                work,
                name,
                speed.perSecond(),
                peer.isEmpty() ? "" : String.format(Locale.ROOT, "%.2f", speed.perSecond() / peer.getAsDouble()),
                speed.serverMicros()));
    }

    static void printHeading(String server) {
        Main.heading(server, "decisions a second", "times Bucket4j", "server CPU, microseconds each");
    }

    /** Prints a table of the three usual kinds of work. */
    void printUsual(String server, Map<String, Predicate<String>> contenders) {
        printHeading(server);
        print("1 thread", 1, 1, contenders);
        print("32 threads, 10,000 keys", 32, KEYS.size(), contenders);
        print("32 threads, one key", 32, 1, contenders);
    }

    Map<String, Speed> medians(int threads, int keys, Map<String, Predicate<String>> contenders) {
        contenders.values().forEach(contender -> run(contender, threads, keys, WARM_UP));
        Map<String, List<Speed>> rounds = new LinkedHashMap<>();
        for (int round = 0; round < ROUNDS; round++) {
            contenders.forEach((name, contender) ->
                    rounds.computeIfAbsent(name, first -> new ArrayList<>()).add(run(contender, threads, keys, ROUND)));
        }
        Map<String, Speed> medians = new LinkedHashMap<>();
        rounds.forEach((name, all) -> medians.put(
                name,
                all.stream()
                        .sorted(Comparator.comparingDouble(Speed::perSecond))
                        .toList()
                        .get(ROUNDS / 2)));
        return medians;
    }

    Speed run(Predicate<String> contender, int threads, int keys, Duration length) {
        double cpuBefore = serversCpuSeconds();
        long start = System.nanoTime();
        List<CompletableFuture<Long>> counts = Stream.generate(() -> CompletableFuture.supplyAsync(
                        () -> {
                            long count = 0;
                            for (; System.nanoTime() - start < length.toNanos(); count++) {
                                expect(
                                        contender,
                                        KEYS.get(ThreadLocalRandom.current().nextInt(keys)));
                            }
                            return count;
                        },
                        task -> new Thread(task).start()))
                .limit(threads)
                .toList();
        double decisions =
                (double) counts.stream().mapToLong(CompletableFuture::join).sum();
        double seconds = (double) (System.nanoTime() - start) / 1e9;
        if (app.getBean(MeterRegistry.class)
                        .get("ratelimit." + store + ".outages")
                        .counter()
                        .count()
                > 0) {
            throw new IllegalStateException("Some decisions were made without the server");
        }
        return new Speed(decisions / seconds, (serversCpuSeconds() - cpuBefore) * 1e6 / decisions);
    }

    /** The servers are this process's only children. */
    private static double serversCpuSeconds() {
        return ProcessHandle.current()
                .descendants()
                .flatMap(process -> process.info().totalCpuDuration().stream())
                .mapToDouble(used -> (double) used.toNanos() / 1e9)
                .sum();
    }

    static void expect(Predicate<String> contender, String key) {
        if (!contender.test(key)) {
            throw new IllegalStateException("The wrong decision for " + key);
        }
    }

    @Override
    public void close() {
        app.close();
    }
}
