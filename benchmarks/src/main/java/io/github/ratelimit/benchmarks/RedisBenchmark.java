package io.github.ratelimit.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.distributed.ExpirationAfterWriteStrategy;
import io.github.bucket4j.distributed.proxy.ProxyManager;
import io.github.bucket4j.redis.lettuce.Bucket4jLettuce;
import io.github.ratelimit.RateLimiter;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisCommands;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** The Redis store beside Bucket4j's Lettuce back end, taking turns on one redis-server of their own on loopback. */
final class RedisBenchmark implements AutoCloseable {

    static final String PEER = "Bucket4j";

    private static final String HOST = "127.0.0.1";
    private static final long PER_MINUTE = 100_000_000;
    private static final int ROUNDS = 5;
    private static final Duration WARM_UP = Duration.ofSeconds(2);
    private static final Duration ROUND = Duration.ofMillis(800);
    private static final List<String> KEYS =
            IntStream.range(0, 10_000).mapToObj(Apps::address).toList();

    /** One round: decisions a second, and the microseconds of Redis's CPU that each took. */
    record Speed(double perSecond, double redisMicros) {}

    /** A flood: refusals and script calls a second. */
    record Flood(double refusals, double calls) {}

    static class Connection {

        @Bean
        LettuceConnectionFactory redisConnectionFactory(Environment environment) {
            return new LettuceConnectionFactory(HOST, environment.getRequiredProperty("redis-port", Integer.class));
        }
    }

    private final Process server;
    private final RedisClient client;
    private final RedisCommands<String, String> redis;
    private final ConfigurableApplicationContext app;
    private final RateLimiter limiter;
    private final ProxyManager<byte[]> buckets;

    RedisBenchmark() throws IOException {
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        server = new ProcessBuilder("redis-server", "--bind", HOST, "--port", "" + port, "--save", "").start();
        Runtime.getRuntime().addShutdownHook(new Thread(server::destroy));
        BufferedReader log = server.inputReader();
        if (log.lines().noneMatch(line -> line.contains("Ready to accept connections"))) {
            throw new IllegalStateException("redis-server did not start");
        }
        client = RedisClient.create(RedisURI.create(HOST, port));
        redis = client.connect().sync();
        buckets = Bucket4jLettuce.casBasedBuilder(client)
                .expirationAfterWrite(
                        ExpirationAfterWriteStrategy.basedOnTimeForRefillingBucketUpToMax(Duration.ofSeconds(1)))
                .build();
        app = Apps.start(
                WebApplicationType.NONE,
                Map.of(
                        "redis-port", port,
                        "rate-limit.store", "redis",
                        "rate-limit.redis.namespace", "shop",
                        "rate-limit.policies.bucket.limit", PER_MINUTE + "/minute",
                        "rate-limit.policies.bucket.algorithm", "token-bucket",
                        "rate-limit.policies.log.limit", PER_MINUTE + "/minute",
                        "rate-limit.policies.daily-bucket.limit", "100/day",
                        "rate-limit.policies.daily-bucket.algorithm", "token-bucket",
                        "rate-limit.policies.daily-log.limit", "100/day"),
                Connection.class);
        limiter = app.getBean(RateLimiter.class);
    }

    private Predicate<String> ours(String policy) {
        return key -> limiter.tryAcquire(policy, key).allowed();
    }

    private Predicate<String> peer(long count, Duration period) {
        BucketConfiguration limit = BucketConfiguration.builder()
                .addLimit(bandwidth -> bandwidth.capacity(count).refillGreedy(count, period))
                .build();
        return key -> buckets.getProxy(key.getBytes(UTF_8), () -> limit)
                .tryConsumeAndReturnRemaining(1)
                .isConsumed();
    }

    /** Returns each contender's median round. The empty script shows what one round trip costs by itself. */
    Map<String, Speed> speeds(int threads, int keys) {
        String empty = redis.scriptLoad("return 1");
        Map<String, Predicate<String>> contenders = new LinkedHashMap<>();
        contenders.put("token bucket", ours("bucket"));
        contenders.put("sliding log", ours("log"));
        contenders.put(PEER, peer(PER_MINUTE, Duration.ofMinutes(1)));
        contenders.put("an empty script", key -> redis.evalsha(empty, ScriptOutputType.BOOLEAN, key));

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

    /** Floods a spent key from 32 threads. */
    Flood flood() {
        redis.flushall();
        limiter.tryAcquire("daily-log", KEYS.get(0), 100);
        Predicate<String> refused = ours("daily-log").negate();
        run(refused, 32, 1, WARM_UP);
        double before = scriptCalls();
        long start = System.nanoTime();
        Speed speed = run(refused, 32, 1, Duration.ofSeconds(5));
        return new Flood(speed.perSecond(), (scriptCalls() - before) * 1e9 / (double) (System.nanoTime() - start));
    }

    /** Returns the bytes of Redis's memory that a client takes under 100 a day. */
    Map<String, Double> bytes() {
        Map<String, Double> bytes = new LinkedHashMap<>();
        bytes.put("token bucket", bytes(ours("daily-bucket"), KEYS.size(), 1));
        bytes.put("sliding log, 1 request", bytes(ours("daily-log"), KEYS.size(), 1));
        bytes.put("sliding log, 100 requests", bytes(ours("daily-log"), 500, 100));
        bytes.put(PEER, bytes(peer(100, Duration.ofDays(1)), KEYS.size(), 1));
        return bytes;
    }

    private double bytes(Predicate<String> contender, int keys, int requests) {
        redis.flushall();
        for (int request = 0; request < requests; request++) {
            KEYS.stream().skip(KEYS.size() - keys).forEach(key -> expect(contender, key));
        }
        double full = info("memory", "used_memory:");
        redis.flushall();
        return (full - info("memory", "used_memory:")) / keys;
    }

    private Speed run(Predicate<String> contender, int threads, int keys, Duration length) {
        double cpuBefore = redisCpuSeconds();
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
                        .get("ratelimit.redis.outages")
                        .counter()
                        .count()
                > 0) {
            throw new IllegalStateException("Some decisions were made without Redis");
        }
        return new Speed(decisions / seconds, (redisCpuSeconds() - cpuBefore) * 1e6 / decisions);
    }

    private static void expect(Predicate<String> contender, String key) {
        if (!contender.test(key)) {
            throw new IllegalStateException("The wrong decision for " + key);
        }
    }

    private double redisCpuSeconds() {
        return info("cpu", "used_cpu_(?:sys|user):");
    }

    private double scriptCalls() {
        return info("commandstats", "cmdstat_eval(?:sha)?:calls=");
    }

    /** Returns the sum of the figures that follow a pattern in INFO. */
    private double info(String section, String label) {
        return Pattern.compile(label + "([\\d.]+)")
                .matcher(redis.info(section))
                .results()
                .mapToDouble(match -> Double.parseDouble(match.group(1)))
                .sum();
    }

    @Override
    public void close() {
        app.close();
        client.shutdown();
        server.destroy();
    }
}
