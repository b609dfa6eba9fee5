package io.github.ratelimit.benchmarks;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.Decision;
import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.testing.database.PlainRedis;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.cloud.gateway.filter.ratelimit.KeyResolver;
import org.springframework.cloud.gateway.filter.ratelimit.RedisRateLimiter;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.util.Assert;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;

/** This library beside Spring Cloud Gateway's own RedisRateLimiter, in one gateway on one Redis. */
final class GatewayBenchmark {
    private static final int IN_FLIGHT = 256;
    private static final int ROUNDS = 11;
    private static final int PER_SECOND = 1_000_000;
    private static final String ROUTES = "spring.cloud.gateway.server.webflux.routes";

    static class ByAddress {
        @Bean
        KeyResolver address() {
            return exchange -> Mono.just(requireNonNull(exchange.getRequest().getRemoteAddress())
                    .getAddress()
                    .getHostAddress());
        }
    }

    private GatewayBenchmark() {}

    static void print() throws IOException, InterruptedException {
        DisposableServer upstream = HttpServer.create()
                .host("127.0.0.1")
                .handle((request, response) -> response.sendString(Mono.just("ok")))
                .bindNow();
        try (PlainRedis redis = new PlainRedis();
                ConfigurableApplicationContext gateway =
                        EntryPoints.onNetty(settings(redis, upstream), ByAddress.class)) {
            printDecisions(gateway);
            Map<String, String> urls = new LinkedHashMap<>();
            Stream.of("RequestRateLimiter", "RateLimit", "unlimited")
                    .forEach(route -> urls.put(route, Wrk.url(gateway, route)));
            Wrk.compare(64, urls);
            if (gateway.getBean(MeterRegistry.class)
                            .get("ratelimit.redis.outages")
                            .counter()
                            .count()
                    > 0) {
                throw new IllegalStateException("Some decisions were made without Redis");
            }
        } finally {
            upstream.disposeNow();
        }
    }

    private static Map<String, Object> settings(PlainRedis redis, DisposableServer upstream) {
        Map<String, Object> settings = new HashMap<>(Map.of(
                "spring.cloud.gateway.server.webflux.enabled",
                true,
                "spring.cloud.gateway.server.webflux.redis.enabled",
                true,
                "spring.application.name",
                "gateway",
                "spring.data.redis.host",
                "127.0.0.1",
                "spring.data.redis.port",
                redis.port(),
                "rate-limit.store",
                "redis",
                "rate-limit.redis.timeout",
                "10s",
                "rate-limit.policies.bucket.limit",
                PER_SECOND + "/second",
                "rate-limit.policies.bucket.algorithm",
                "token-bucket",
                "rate-limit.policies.log.limit",
                PER_SECOND + "/second"));
        List<String> routes = List.of("RequestRateLimiter", "RateLimit", "unlimited");
        for (int i = 0; i < routes.size(); i++) {
            settings.put(ROUTES + "[" + i + "].id", routes.get(i));
            settings.put(ROUTES + "[" + i + "].uri", "http://127.0.0.1:" + upstream.port());
            settings.put(ROUTES + "[" + i + "].predicates[0]", "Path=/" + routes.get(i));
        }
        settings.put(ROUTES + "[0].filters[0].name", "RequestRateLimiter");
        settings.put(ROUTES + "[0].filters[0].args.redis-rate-limiter.replenishRate", PER_SECOND);
        settings.put(ROUTES + "[0].filters[0].args.redis-rate-limiter.burstCapacity", PER_SECOND);
        settings.put(ROUTES + "[1].filters[0]", "RateLimit=bucket");
        return settings;
    }

    private static void printDecisions(ConfigurableApplicationContext gateway) {
        RateLimiter ours = gateway.getBean(RateLimiter.class);
        RedisRateLimiter peer = gateway.getBean(RedisRateLimiter.class);
        Map<String, Function<String, Mono<Boolean>>> contenders = new LinkedHashMap<>();
        // It allows a call when Redis fails, and then says that -1 remain.
        contenders.put(
                "RedisRateLimiter",
                key -> peer.isAllowed("RequestRateLimiter", key)
                        .map(answer ->
                                answer.isAllowed() && !answer.getHeaders().containsValue("-1")));
        Map.of("bucket", "token bucket", "log", "sliding log")
                .forEach((policy, name) -> contenders.put(
                        name,
                        key -> Mono.fromCompletionStage(ours.acquireAsync(policy, key, 1, Duration.ZERO))
                                .map(Decision::allowed)));
        Main.heading(IN_FLIGHT + " in flight", "decisions a second", "times RedisRateLimiter");
        for (int keys : List.of(Race.KEYS.size(), 1)) {
            contenders.values().forEach(contender -> rate(contender, keys, Duration.ofSeconds(5)));
            Map<String, List<Double>> rounds = new LinkedHashMap<>();
            for (int round = 0; round < ROUNDS; round++) {
                contenders.forEach((name, contender) -> rounds.computeIfAbsent(name, first -> new ArrayList<>())
                        .add(rate(contender, keys, Duration.ofMillis(800))));
            }
            double ofPeer = Main.quartile(requireNonNull(rounds.get("RedisRateLimiter")), 2);
            rounds.forEach((name, rates) -> Main.row(
                    "keys: %,d, %s | %,.0f | %.2f",
                    keys, name, Main.quartile(rates, 2), Main.quartile(rates, 2) / ofPeer));
        }
    }

    private static double rate(Function<String, Mono<Boolean>> contender, int keys, Duration length) {
        long start = System.nanoTime();
        Long decisions = Flux.range(0, Integer.MAX_VALUE)
                .takeWhile(call -> System.nanoTime() - start < length.toNanos())
                .flatMap(
                        call -> contender.apply(
                                Race.KEYS.get(ThreadLocalRandom.current().nextInt(keys))),
                        IN_FLIGHT)
                .doOnNext(allowed -> Assert.state(allowed, "The wrong decision"))
                .count()
                .block();
        return (double) requireNonNull(decisions) * 1e9 / (double) (System.nanoTime() - start);
    }
}
