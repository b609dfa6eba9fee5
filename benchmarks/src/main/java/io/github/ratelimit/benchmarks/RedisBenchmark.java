package io.github.ratelimit.benchmarks;

import static io.github.ratelimit.testing.database.DatabaseServer.HOST;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.bucket4j.distributed.ExpirationAfterWriteStrategy;
import io.github.bucket4j.distributed.proxy.ProxyManager;
import io.github.bucket4j.redis.lettuce.Bucket4jLettuce;
import io.github.ratelimit.testing.database.ServerProcess;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.cluster.RedisClusterClient;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** The Redis store beside Bucket4j's Lettuce back end, on one server and on a Cluster of three. */
final class RedisBenchmark {
    private static final ExpirationAfterWriteStrategy EXPIRY =
            ExpirationAfterWriteStrategy.basedOnTimeForRefillingBucketUpToMax(Duration.ofSeconds(1));
    private static final Map<String, Object> DAILY_POLICIES = Map.of(
            "rate-limit.policies.daily-bucket.limit", "100/day",
            "rate-limit.policies.daily-bucket.algorithm", "token-bucket",
            "rate-limit.policies.daily-log.limit", "100/day");

    private final Race race;
    private final RedisCommands<String, String> redis;
    private final ProxyManager<byte[]> buckets;

    private RedisBenchmark(Race race, RedisClient client) {
        this.race = race;
        this.redis = client.connect().sync();
        this.buckets = Bucket4jLettuce.casBasedBuilder(client)
                .expirationAfterWrite(EXPIRY)
                .build();
    }

    static void onOneServer() {
        try (ServerProcess server = start();
                RedisClient client = RedisClient.create(RedisURI.create(HOST, server.port));
                Race race = raceOn(new RedisStandaloneConfiguration(HOST, server.port))) {
            RedisBenchmark benchmark = new RedisBenchmark(race, client);
            benchmark.printSpeeds();
            benchmark.printBytes();
            benchmark.printFlood();
        }
    }

    static void onACluster() {
        try (ServerProcess first = startShard();
                ServerProcess second = startShard();
                ServerProcess third = startShard()) {
            List<String> masters = Stream.of(first, second, third)
                    .map(master -> HOST + ":" + master.port)
                    .toList();
            first.run(Stream.of(List.of("redis-cli", "--cluster", "create"), masters, List.of("--cluster-yes"))
                    .flatMap(List::stream)
                    .toList());
            Stream.of(first, second, third).forEach(master -> master.awaitLog("Cluster state changed: ok"));
            try (RedisClusterClient client = RedisClusterClient.create("redis://" + masters.get(0));
                    Race race = raceOn(new RedisClusterConfiguration(masters))) {
                Predicate<String> peer = Race.peer(
                        Bucket4jLettuce.casBasedBuilder(client)
                                .expirationAfterWrite(EXPIRY)
                                .build(),
                        RedisBenchmark::bytesOf);
                Map<String, Predicate<String>> contenders = new LinkedHashMap<>();
                contenders.put("token bucket", race.ours("bucket"));
                contenders.put("Bucket4j", peer);
                race.printUsual("Cluster of three", contenders);
                race.print("1 thread, three policies", 1, 1, race.threePolicies(peer));
            }
        }
    }

    private static ServerProcess startShard() {
        return start("--cluster-enabled", "yes", "--cluster-port", "" + ServerProcess.freePort());
    }

    private static ServerProcess start(String... settings) {
        ServerProcess server = new ServerProcess("redis", "KILL");
        List<String> command =
                new ArrayList<>(List.of("redis-server", "--bind", HOST, "--port", "" + server.port, "--save", ""));
        command.addAll(List.of(settings));
        server.start(command, () -> new Socket(InetAddress.getLoopbackAddress(), server.port));
        return server;
    }

    private static Race raceOn(RedisConfiguration where) {
        return new Race(
                "redis",
                DAILY_POLICIES,
                context -> context.registerBean(
                        LettuceConnectionFactory.class, () -> new LettuceConnectionFactory(where)));
    }

    private static byte[] bytesOf(String key) {
        return key.getBytes(UTF_8);
    }

    /** The empty script shows what one round trip costs by itself. */
    private void printSpeeds() {
        String empty = redis.scriptLoad("return 1");
        Predicate<String> peer = Race.peer(buckets, RedisBenchmark::bytesOf);
        Map<String, Predicate<String>> contenders = race.ourKinds();
        contenders.put("Bucket4j", peer);
        contenders.put("an empty script", key -> redis.evalsha(empty, ScriptOutputType.BOOLEAN, key));
        race.printUsual("Redis", contenders);
        race.print("1 thread, three policies", 1, 1, race.threePolicies(peer));
    }

    /** Floods a spent key from 32 threads. */
    private void printFlood() {
        redis.flushall();
        race.limiter().tryAcquire("daily-log", Race.KEYS.get(0), 100);
        Predicate<String> refused = race.ours("daily-log").negate();
        race.run(refused, 32, 1, Duration.ofSeconds(2));
        double before = scriptCalls();
        long start = System.nanoTime();
        Race.Speed speed = race.run(refused, 32, 1, Duration.ofSeconds(5));
        System.out.printf(
                Locale.ROOT,
                "%nA spent client's flood: %,.0f refusals and %.1f Redis calls a second%n",
                speed.perSecond(),
                (scriptCalls() - before) * 1e9 / (double) (System.nanoTime() - start));
    }

    /** Prints the bytes of Redis's memory that a client takes under 100 a day. */
    private void printBytes() {
        int all = Race.KEYS.size();
        Main.heading("client", "bytes in Redis");
        printBytes("token bucket", race.ours("daily-bucket"), all, 1);
        printBytes("sliding log, 1 request", race.ours("daily-log"), all, 1);
        printBytes("sliding log, 100 requests", race.ours("daily-log"), 500, 100);
        printBytes("Bucket4j", Race.peer(buckets, RedisBenchmark::bytesOf, 100, Duration.ofDays(1)), all, 1);
    }

    private void printBytes(String client, Predicate<String> contender, int keys, int requests) {
        redis.flushall();
        for (int request = 0; request < requests; request++) {
            Race.KEYS.stream().skip(Race.KEYS.size() - keys).forEach(key -> Race.expect(contender, key));
        }
        double full = info("memory", "used_memory:");
        redis.flushall();
        Main.row("%s | %,.0f", client, (full - info("memory", "used_memory:")) / keys);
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
}
