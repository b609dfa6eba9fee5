package io.github.ratelimit.internal.redis;

import static io.github.ratelimit.internal.policy.Algorithm.FIXED_WINDOW;
import static io.github.ratelimit.internal.policy.Algorithm.SLIDING_LOG;
import static io.github.ratelimit.internal.policy.Algorithm.TOKEN_BUCKET;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.policy.Algorithm;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.policy.Quota;
import io.github.ratelimit.internal.policy.Rate;
import io.github.ratelimit.internal.store.StoreContract;
import io.github.ratelimit.internal.store.shared.StoreOptions;
import io.github.ratelimit.testing.Eventually;
import io.github.ratelimit.testing.Receipt;
import io.github.ratelimit.testing.TestAllowance;
import io.github.ratelimit.testing.TestStore;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import redis.clients.jedis.Jedis;

class RedisStoreTest extends StoreContract {

    private static RedisServer redis;
    private static Nodes nodes;

    @BeforeAll
    static void startRedis() {
        redis = new RedisServer();
        nodes = new Nodes(Driver.LETTUCE, redis.port);
    }

    @AfterAll
    static void stopRedis() throws Exception {
        nodes.close();
        redis.close();
    }

    @Override
    protected TestStore newStore(RateLimitClock clock) {
        redis.tell(Jedis::flushAll);
        return Nodes.awaitUp(nodes.start(clock));
    }

    @AfterEach
    void redisMadeEveryDecision() {
        assertThat(nodes.fallbacks.getAndSet(0)).isZero();
    }

    private TestStore onRedisTime() {
        return nodes.start(clock, new StoreOptions("shop", null, Nodes.PATIENT, true));
    }

    @Test
    void timeIsRedissOwnWhateverTheNodesClockSays() {
        clock.set(Instant.parse("2001-01-01T00:00:00Z"));
        try (TestStore node = onRedisTime()) {
            long before = Long.parseLong(redis.ask(Jedis::time).get(0));
            long time = node.open("p", List.of(limit(SLIDING_LOG, "1/hour")))
                    .reserve(KEY, 1, 0)
                    .time();
            assertThat(time / Micros.SECOND)
                    .isBetween(before, Long.parseLong(redis.ask(Jedis::time).get(0)));
        }
    }

    @Test
    void theNodesClockServesWhereTimeIsForbidden() throws Exception {
        redis.tell(jedis -> jedis.aclSetUser(
                "limiter", "on", ">pass", "~ratelimit:*", "+@connection", "+eval", "+evalsha", "+mget", "+set"));
        RedisStandaloneConfiguration restricted = new RedisStandaloneConfiguration(RedisServer.HOST, redis.port);
        restricted.setUsername("limiter");
        restricted.setPassword("pass");
        restricted.setDatabase(3);
        try (Nodes others = new Nodes(Driver.LETTUCE, restricted)) {
            TestAllowance allowance = others.start(clock, new StoreOptions("shop", null, Nodes.PATIENT, true))
                    .open("p", List.of(limit(SLIDING_LOG, "2/hour")));
            assertThat(allowance.reserve(KEY, 1, 0).time()).isEqualTo(Micros.now(clock));
            assertThat(passed(allowance, 3)).isEqualTo(1);
            assertThat(others.fallbacks).hasValue(0);
            assertThat(redis.<String>ask(jedis -> jedis.info("keyspace"))).contains("db3:");
        }
    }

    @Test
    void aStaticMasterAndReplicasServe() throws Exception {
        try (Nodes others =
                new Nodes(Driver.LETTUCE, new RedisStaticMasterReplicaConfiguration(RedisServer.HOST, redis.port))) {
            assertThat(passed(others.start(clock).open("p", List.of(limit(SLIDING_LOG, "2/hour"))), 3))
                    .isEqualTo(2);
            assertThat(redis.states()).hasSize(1);
        }
    }

    @ParameterizedTest
    @CsvSource({"TOKEN_BUCKET, 3/second", "TOKEN_BUCKET, 1/100ms", "LEAKY_BUCKET, 1/100ms", "SLIDING_LOG, 1/100ms"})
    void aShortLimitHoldsOnRedissClockAndItsStateExpires(Algorithm algorithm, String text) {
        Rate rate = Rate.parse(text);
        try (TestStore node = onRedisTime()) {
            TestAllowance allowance = node.open("p", List.of(limit(algorithm, rate, 1, 0)));
            List<Long> times = Stream.generate(() -> allowance.reserve(KEY, 1, 0))
                    .limit(20)
                    .filter(Receipt::allowed)
                    .map(Receipt::time)
                    .toList();
            assertThat(times).isNotEmpty();
            for (int i = 1; i < times.size(); i++) {
                assertThat(times.get(i) - times.get(i - 1)).isGreaterThanOrEqualTo(rate.periodMicros() / rate.count());
            }
            assertThat(redis.states())
                    .allSatisfy(key -> assertThat(redis.<Long>ask(jedis -> jedis.pttl(key)))
                            .isNotEqualTo(-1)
                            .isLessThan(1_400));
        }
    }

    @Test
    void everyKeyExpiresAndNoneShowsAClient() {
        Key secret = new Key("api-key", "sk-live-{1234}");
        open(limit(SLIDING_LOG, "5/minute"), quota(10, Quota.Unit.MONTH), Limit.ofConcurrency("p", 1))
                .reserve(secret, 1, 0);
        store.block("q", secret, Micros.HOUR);
        assertThat(redis.states()).hasSize(2);
        redis.tell(jedis -> assertThat(jedis.keys("*")).allSatisfy(key -> {
            assertThat(key + jedis.get(key)).doesNotContain("sk-live");
            assertThat(jedis.ttl(key)).isBetween(1L, Duration.ofDays(32).toSeconds());
        }));
    }

    @Test
    void namespacesAndSecretsKeepCountsApart() {
        for (StoreOptions options : List.of(
                new StoreOptions("shop", null, Nodes.PATIENT, false),
                new StoreOptions("shop", "pepper", Nodes.PATIENT, false),
                new StoreOptions("Shop {eu}:ü", null, Nodes.PATIENT, false))) {
            try (TestStore node = nodes.start(clock, options)) {
                assertThat(passed(node.open("p", List.of(limit(SLIDING_LOG, "1/hour"))), 2))
                        .isEqualTo(1);
            }
        }
        assertThat(redis.states())
                .hasSize(3)
                .allMatch(key -> key.matches("ratelimit:v1:[^:{}]+:\\{\\d+}:p:[\\w-]{22}"));
    }

    /** The names were worked out from docs/redis.md with another language's SHA-256 and HMAC. */
    @Test
    void keyNamesOfVersionOneStayAsTheyAre() {
        assertThat(new KeyLayout("shop", null).state("p", KEY).name())
                .isEqualTo("ratelimit:v1:shop:{4}:p:CATg2dPTG52pZriWFvD94w");
        assertThat(new KeyLayout("shop", "pepper").state("p", KEY).name())
                .isEqualTo("ratelimit:v1:shop:{618}:p:HmrO9gzyKFSJuAnxcNgw6g");
    }

    @Test
    void valuesOfVersionOneAreWrittenAndReadAsDocumented() {
        long start = Micros.now(clock);
        long second = Micros.SECOND;
        TestAllowance all = open(
                limit(SLIDING_LOG, "9/minute"),
                limit(Algorithm.SLIDING_WINDOW, "9/minute"),
                limit(FIXED_WINDOW, "9/hour"),
                limit(TOKEN_BUCKET, "9/hour"),
                limit(Algorithm.LEAKY_BUCKET, "3/second"),
                quota(9, Quota.Unit.MONTH));
        all.reserve(KEY, 2, 0);
        clock.advanceSeconds(1);
        all.reserve(KEY, 3, 0);
        store.block("p", KEY, Micros.MINUTE);

        ByteBuffer value = ByteBuffer.allocate(9 + 6 * 46 + 16 + 46 + 24).order(ByteOrder.LITTLE_ENDIAN);
        value.put((byte) 1).putDouble((double) (start + 61 * second));
        counter(value, 1, new long[] {Micros.MINUTE, 5, start + second, 3, start + second}, start, 2);
        counter(value, 2, new long[] {Micros.MINUTE, 5, start + Micros.MINUTE, 0, 1});
        counter(value, 3, new long[] {Micros.HOUR, 5, start + Micros.HOUR, 0, 1});
        counter(value, 4, new long[] {Micros.HOUR, 5, start + second, 9 * second, 9});
        counter(value, 5, new long[] {second, 3, start + second, 0, 3});
        counter(value, 6, new long[] {31 * Micros.DAY, 5, start + 31 * Micros.DAY, 0, 1});
        byte[] name = redis.states().get(0).getBytes(UTF_8);
        assertThat(redis.<byte[]>ask(jedis -> jedis.get(name)))
                .isEqualTo(Arrays.copyOf(value.array(), value.position()));

        counter(value, 7, new long[] {second, 4, start + 9 * second, 0, 1}, 12345, 4, start + 9 * second);
        redis.tell(Jedis::flushAll);
        redis.tell(jedis -> jedis.set(name, value.array()));
        Receipt read = all.peek(KEY, 0, 0);
        assertThat(IntStream.range(0, 6).mapToObj(i -> read.status(i).used())).containsExactly(5L, 5L, 5L, 5L, 3L, 5L);
        assertThat(read.blockedFor()).isEqualTo(Micros.MINUTE);
        assertThat(Nodes.used(open(Limit.ofConcurrency("p", 5)), KEY)).isEqualTo(4);
    }

    private static void counter(ByteBuffer value, int kind, long[] fields, long... list) {
        value.put((byte) kind).put((byte) 0);
        Arrays.stream(fields).forEach(field -> value.putDouble((double) field));
        value.putInt(list.length * Double.BYTES);
        Arrays.stream(list).forEach(item -> value.putDouble((double) item));
    }

    @Test
    void aValueThatCannotBeReadIsANewClient() {
        TestAllowance allowance = open(limit(SLIDING_LOG, "1/hour"));
        allowance.reserve(KEY, 1, 0);
        for (String text : List.of("", "7", "\1 half a rec", "{\"tokens\": 3, \"updated\": 1700000000}")) {
            redis.tell(jedis -> jedis.keys("*").forEach(key -> jedis.set(key, text)));
            assertThat(allowance.reserve(KEY, 1, 0).allowed()).as(text).isTrue();
        }
        redis.tell(jedis -> jedis.keys("*").forEach(key -> {
            jedis.del(key);
            jedis.hset(key, "other", "type");
        }));
        assertThat(passed(allowance, 2)).isEqualTo(1);
    }

    @Test
    void noDamagedByteMakesTheScriptFail() {
        TestAllowance all = open(
                limit(SLIDING_LOG, "9/minute"),
                limit(Algorithm.SLIDING_WINDOW, "9/minute"),
                limit(TOKEN_BUCKET, "9/hour"),
                quota(9, Quota.Unit.MONTH),
                Limit.ofConcurrency("p", 9));
        all.reserve(KEY, 2, 0);
        clock.advanceSeconds(1);
        Receipt charged = all.reserve(KEY, 2, 0);
        byte[] name = redis.states().get(0).getBytes(UTF_8);
        redis.tell(jedis -> {
            byte[] sound = jedis.get(name);
            for (int i = 0; i < 2 * sound.length; i++) {
                byte[] damaged = sound.clone();
                damaged[i / 2] = (byte) (i % 2 == 0 ? 0x7f : 0xff);
                jedis.set(name, damaged);
                all.adjust(charged, limit -> -2);
                all.reserve(KEY, 8, 0);
                assertThat(store.failure()).as("byte " + i / 2).isNull();
            }
        });
    }

    @Test
    void aFloodReachesRedisOnceASecond() {
        TestAllowance allowance = open(limit(SLIDING_LOG, "1/hour"));
        allowance.reserve(KEY, 1, 0);
        long before = redis.scriptCalls();
        for (int millis = 0; millis < 5_000; millis++) {
            assertThat(allowance.reserve(KEY, 1, 0).retryAfter()).isEqualTo(Micros.HOUR - millis * Micros.MILLISECOND);
            assertThat(allowance.reserve(KEY, 1, Micros.MINUTE).allowed()).isFalse();
            clock.advanceMicros(Micros.MILLISECOND);
        }
        assertThat(redis.scriptCalls() - before).isBetween(5L, 6L);
    }

    @Test
    void anotherNodesResetArrivesWithinASecondAndARaisedLimitAtOnce() {
        TestAllowance allowance = open(limit(SLIDING_LOG, "1/hour"));
        passed(allowance, 2);
        try (TestStore other = nodes.start(clock)) {
            other.reset("p", KEY, false);
        }
        clock.advanceSeconds(1);
        assertThat(passed(allowance, 2)).isEqualTo(1);
        assertThat(passed(open(limit(SLIDING_LOG, "3/hour")), 3)).isEqualTo(2);
    }

    @Test
    void callsThatWaitTogetherShareAScriptCall() {
        TestAllowance allowance = open(limit(SLIDING_LOG, "20/hour"));
        AtomicLong passed = new AtomicLong();
        assertThat(callsOfThirtyThreads(() -> passed.addAndGet(passed(allowance, 1))))
                .isEqualTo(2);
        assertThat(passed).hasValue(20);
    }

    @Test
    void aFloodFromManyThreadsAsksAgainWithOneCall() {
        TestAllowance allowance = open(limit(SLIDING_LOG, "1/hour"));
        passed(allowance, 2);
        clock.advanceSeconds(1);
        assertThat(callsOfThirtyThreads(() -> passed(allowance, 1))).isEqualTo(1);
    }

    @Test
    void aRememberedRefusalThatRunsOutMidwayLetsNothingPassUncharged() {
        AtomicLong nanos = new AtomicLong(clock.epochNanos());
        Random random = new Random(1);
        try (TestStore node = nodes.start(() -> nanos.addAndGet(random.nextInt(4_000_000)))) {
            TestAllowance allowance =
                    node.open("p", List.of(quota(10_000, Quota.Unit.DAY), limit(SLIDING_LOG, "1/30ms")));
            long passed = passed(allowance, 2_000);
            assertThat(Nodes.used(allowance, KEY)).isEqualTo(passed).isGreaterThan(50);
        }
    }

    /** Returns the script calls that thirty threads cause, if all are waiting before Redis answers any. */
    private static long callsOfThirtyThreads(Runnable work) {
        List<Thread> threads = Stream.generate(() -> new Thread(work)).limit(30).toList();
        long before = redis.scriptCalls();
        redis.freeze();
        try {
            threads.forEach(Thread::start);
            Eventually.holds(() -> assertThat(threads).allMatch(thread -> thread.getState() == Thread.State.WAITING));
        } finally {
            redis.thaw();
        }
        Eventually.holds(() -> assertThat(threads).noneMatch(Thread::isAlive));
        return redis.scriptCalls() - before;
    }

    @Test
    void anInterruptedCallerStillGetsRedissAnswer() {
        Thread.currentThread().interrupt();
        long passed = passed(open(limit(SLIDING_LOG, "1/hour")), 2);
        assertThat(Thread.interrupted()).isTrue();
        assertThat(passed).isEqualTo(1);
    }
}
