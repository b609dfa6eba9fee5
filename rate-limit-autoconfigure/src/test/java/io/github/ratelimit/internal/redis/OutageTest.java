package io.github.ratelimit.internal.redis;

import static io.github.ratelimit.internal.policy.Algorithm.SLIDING_LOG;
import static io.github.ratelimit.internal.redis.Nodes.awaitUp;
import static io.github.ratelimit.internal.redis.Nodes.passed;
import static io.github.ratelimit.internal.redis.Nodes.used;
import static io.github.ratelimit.internal.store.StoreContract.limit;
import static io.github.ratelimit.internal.store.StoreContract.quota;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.internal.policy.Algorithm;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.policy.OnStoreFailure;
import io.github.ratelimit.internal.policy.Quota;
import io.github.ratelimit.internal.policy.Rate;
import io.github.ratelimit.internal.store.shared.StoreLog;
import io.github.ratelimit.testing.Eventually;
import io.github.ratelimit.testing.ManualClock;
import io.github.ratelimit.testing.Receipt;
import io.github.ratelimit.testing.TestAllowance;
import io.github.ratelimit.testing.TestStore;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.logging.Level;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import redis.clients.jedis.Jedis;

class OutageTest {

    private static final Key KEY = new Key("ip", "203.0.113.9");
    private static final Key OTHER = new Key("ip", "203.0.113.10");
    private static final List<Limit> MONTHLY = List.of(quota(100, Quota.Unit.MONTH));
    private static final List<Limit> THREE = List.of(limit(SLIDING_LOG, "3/hour"));

    private final ManualClock clock = new ManualClock();
    private final RedisServer redis = new RedisServer("enable-debug-command local");
    private final StoreLog log = new StoreLog(Level.INFO);
    private Nodes nodes;

    private TestStore start(Driver driver) {
        nodes = new Nodes(driver, redis.port);
        return awaitUp(nodes.start(clock, Nodes.BRIEF));
    }

    @AfterEach
    void stop() throws Exception {
        log.close();
        redis.close();
        nodes.close();
    }

    @ParameterizedTest
    @EnumSource
    void aReplyThatIsLostIsChargedOnce(Driver driver) throws IOException {
        try (LossyProxy proxy = new LossyProxy(redis.port)) {
            nodes = new Nodes(driver, proxy.port());
            TestAllowance allowance = nodes.start(clock).open("p", THREE);
            proxy.loseNextReply.set(true);
            assertThat(allowance.reserve(KEY, 1, 0).status(0).used()).isEqualTo(1);
            assertThat(proxy.loseNextReply).isFalse();
            assertThat(used(allowance, KEY)).isEqualTo(1);
            assertThat(nodes.fallbacks).hasValue(0);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aFlushedScriptOrARestartFailsNoRequest(Driver driver) {
        nodes = new Nodes(driver, redis.port);
        TestAllowance strict = nodes.start(clock).open("p", THREE, OnStoreFailure.DENY);
        assertThat(passed(strict, KEY, 1)).isEqualTo(1);
        redis.tell(Jedis::scriptFlush);
        assertThat(passed(strict, KEY, 1)).isEqualTo(1);
        redis.tell(Jedis::save);
        redis.kill();
        redis.start();
        assertThat(passed(strict, KEY, 3)).isEqualTo(1);
    }

    @ParameterizedTest
    @EnumSource
    void onlyTheFirstRequestWaitsForAFrozenRedisAndQuotaIsCaughtUpOnce(Driver driver) {
        TestStore store = start(driver);
        TestAllowance allowance = store.open("p", MONTHLY);
        passed(allowance, KEY, 5);
        redis.freeze();
        // This one is also on its way to Redis, which runs it when it thaws.
        assertThat(passed(allowance, KEY, 1)).isEqualTo(1);
        assertThat(store.isUp()).isFalse();
        // If each of these waited, the test would take over an hour.
        assertThat(passed(allowance, OTHER, 10_000)).isEqualTo(100);
        Receipt refundedLater = allowance.reserve(KEY, 10, 0);
        redis.thaw();
        awaitUp(store);
        assertThat(List.of(used(allowance, KEY), used(allowance, OTHER))).containsExactly(16L, 100L);
        allowance.adjust(refundedLater, limit -> -4);
        Eventually.holds(() -> assertThat(used(allowance, KEY)).isEqualTo(12));
    }

    @ParameterizedTest
    @EnumSource
    void aRedisThatIsDownAtStartUpIsFoundLater(Driver driver) {
        redis.kill();
        nodes = new Nodes(driver, redis.port);
        TestStore store = nodes.start(clock);
        TestAllowance lenient = store.open("p", MONTHLY, OnStoreFailure.ALLOW);
        assertThat(passed(lenient, KEY, 120)).isEqualTo(120);
        assertThat(passed(store.open("q", THREE), KEY, 5)).isEqualTo(3);
        redis.start();
        awaitUp(store);
        assertThat(used(lenient, KEY)).isEqualTo(120);
        assertThat(nodes.outages).hasValue(1);
    }

    @Test
    void aRedisThatIsFrozenAtStartUpHoldsNoRequest() {
        redis.freeze();
        nodes = new Nodes(Driver.LETTUCE, redis.port);
        TestStore store = nodes.start(clock);
        assertThat(passed(store.open("p", THREE), KEY, 1_000)).isEqualTo(3);
        assertThat(store.failure()).contains("no connection");
        redis.thaw();
        awaitUp(store);
    }

    @ParameterizedTest
    @CsvSource({
        "OOM, CONFIG SET maxmemory 1, CONFIG SET maxmemory 0",
        "READONLY, REPLICAOF 127.0.0.1 CLOSED, REPLICAOF NO ONE",
        "NOPERM, ACL SETUSER default -eval -evalsha, ACL SETUSER default +@all"
    })
    void anErrorIsOneOutageAndOneLogLine(String error, String harm, String cure) {
        TestStore store = start(Driver.LETTUCE);
        run(harm.replace("CLOSED", "" + RedisServer.freePort()));
        assertThat(store.open("p", THREE, OnStoreFailure.DENY)
                        .reserve(KEY, 1, 0)
                        .isStoreDown())
                .isTrue();
        assertThat(passed(store.open("p", THREE), KEY, 5)).isEqualTo(3);
        Eventually.holds(() ->
                assertThat(failedCalls(error)).as("after attempts to recover").isGreaterThan(2));
        run(cure);
        awaitUp(store);
        assertThat(nodes.outages).hasValue(1);
        assertThat(log.lines)
                .satisfiesExactly(
                        down -> assertThat(down).startsWith("Redis failed: " + error),
                        up -> assertThat(up).startsWith("Redis answers again"));
        assertThat(used(store.open("p", THREE), KEY)).isZero();
    }

    private long failedCalls(String error) {
        return Long.parseLong(redis.<String>ask(jedis -> jedis.info("errorstats"))
                .replaceAll("(?s).*" + error + ":count=(\\d+).*", "$1"));
    }

    private void run(String command) {
        String[] words = command.split(" ", -1);
        redis.tell(
                jedis -> jedis.sendCommand(() -> words[0].getBytes(UTF_8), Arrays.copyOfRange(words, 1, words.length)));
    }

    @Test
    void aNodeThatIsTooBusyToReadTheReplyDoesNotBlameRedis() {
        TestStore store = start(Driver.LETTUCE);
        TestAllowance allowance = store.open("p", THREE);
        // The meters are told on the thread that reads replies.
        nodes.nextReplyHeldUpFor.set(Nodes.BRIEF.multipliedBy(2));
        assertThat(passed(allowance, KEY, 4)).isEqualTo(3);
        assertThat(nodes.nextReplyHeldUpFor).hasValue(Duration.ZERO);
        assertThat(nodes.outages).hasValue(0);
    }

    @Test
    void aRedisThatIsLoadingIsAnOutage() {
        TestStore store = start(Driver.LETTUCE);
        TestAllowance allowance = store.open("p", MONTHLY);
        run("DEBUG POPULATE 3000");
        run("CONFIG SET key-load-delay 500 loading-process-events-interval-bytes 1024");
        CompletableFuture<Void> reload = CompletableFuture.runAsync(() -> run("DEBUG RELOAD"));
        AtomicLong served = new AtomicLong();
        Eventually.holds(() -> {
            served.addAndGet(passed(allowance, KEY, 1));
            assertThat(store.failure()).contains("LOADING");
        });
        reload.join();
        awaitUp(store);
        assertThat(used(allowance, KEY)).isEqualTo(served.get());
    }

    @ParameterizedTest
    @EnumSource
    void aSpentClientStaysSpentUntilItsTime(Algorithm algorithm) {
        TestAllowance allowance = start(Driver.LETTUCE).open("p", List.of(limit(algorithm, "4/hour")));
        passed(allowance, KEY, 4);
        clock.advanceSeconds(100);
        long wait = allowance.reserve(KEY, 1, 0).retryAfter();
        redis.kill();
        clock.advanceMicros(wait - 1);
        assertThat(passed(allowance, KEY, 1)).isZero();
        clock.advanceMicros(1);
        assertThat(passed(allowance, KEY, 1)).isEqualTo(1);
        assertThat(nodes.fallbacks).hasValue(2);
    }

    @Test
    void aClientKeepsWhatIsLeftOfItsQuotaAndItsBlock() {
        TestStore store = start(Driver.LETTUCE);
        TestAllowance allowance = store.open("p", MONTHLY);
        allowance.reserve(KEY, 98, 0);
        store.block("p", OTHER, Micros.HOUR);
        redis.freeze();
        assertThat(passed(allowance, KEY, 5)).isEqualTo(2);
        assertThat(allowance.reserve(OTHER, 1, 0).blockedFor()).isEqualTo(Micros.HOUR);
        redis.thaw();
        awaitUp(store);
        assertThat(used(allowance, KEY)).isEqualTo(100);
    }

    @Test
    void aLookUnderOtherLimitsDoesNotChangeWhereAClientStartsInAnOutage() {
        TestStore store = start(Driver.LETTUCE);
        TestAllowance allowance = store.open("p", THREE);
        passed(allowance, KEY, 3);
        assertThat(used(store.open("p", List.of(limit(SLIDING_LOG, "100/hour"))), KEY))
                .isEqualTo(3);
        redis.kill();
        assertThat(passed(allowance, KEY, 3)).isZero();
    }

    @Test
    void loginsInFlightWhenRedisFailsLockNobodyOut() {
        TestAllowance logins = start(Driver.LETTUCE)
                .open("p", List.of(THREE.get(0), Limit.ofConcurrency("p", 1).unenforced()));
        List<Receipt> inFlight =
                Stream.generate(() -> logins.reserve(KEY, 1, 0)).limit(3).toList();
        redis.kill();
        inFlight.forEach(rightPassword -> logins.adjust(rightPassword, limit -> -1));
        assertThat(passed(logins, KEY, 4)).isEqualTo(3);
    }

    @Test
    void releasesBlocksAndResetsOfAnOutageReachRedisAfterIt() {
        TestStore store = start(Driver.LETTUCE);
        List<Limit> onePlace = List.of(Limit.ofConcurrency("c", 1));
        TestAllowance places = store.open("c", onePlace);
        TestAllowance rate = store.open("p", THREE);
        Receipt place = places.reserve(KEY, 1, 0);
        passed(rate, KEY, 4);
        redis.freeze();
        places.adjust(place, limit -> -1);
        store.reset("p", KEY, false);
        store.block("p", OTHER, Micros.MINUTE);
        assertThat(List.of(passed(rate, KEY, 1), passed(rate, OTHER, 1))).containsExactly(1L, 0L);
        clock.advanceSeconds(10);
        redis.thaw();
        awaitUp(store);
        TestStore other = nodes.start(clock);
        assertThat(passed(other.open("c", onePlace), KEY, 2)).isEqualTo(1);
        assertThat(used(other.open("p", THREE), KEY)).isZero();
        assertThat(other.open("p", THREE).peek(OTHER, 1, 0).blockedFor()).isEqualTo(50 * Micros.SECOND);
    }

    @Test
    void quotaOfAPeriodThatEndedMeanwhileIsNotAddedToTheNext() {
        TestStore store = start(Driver.LETTUCE);
        TestAllowance allowance = store.open("p", MONTHLY);
        redis.kill();
        Eventually.holds(() -> assertThat(store.isUp()).isFalse());
        passed(allowance, KEY, 7);
        clock.advanceMicros(31 * Micros.DAY);
        passed(allowance, KEY, 2);
        redis.start();
        awaitUp(store);
        assertThat(used(allowance, KEY)).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource({"true, LOCAL", "false, LOCAL", "false, ALLOW"})
    void aCostThatIsRaisedAndLoweredInAnOutageReachesRedis(boolean reservedBefore, OnStoreFailure onFailure) {
        TestStore store = start(Driver.LETTUCE);
        TestAllowance allowance = store.open("p", MONTHLY, onFailure);
        Receipt before = allowance.reserve(KEY, reservedBefore ? 10 : 0, 0);
        redis.freeze();
        Receipt estimate = reservedBefore ? before : allowance.reserve(KEY, 10, 0);
        clock.advanceMicros(31 * Micros.DAY);
        Receipt raised = allowance.adjust(estimate, limit -> 60);
        allowance.adjust(raised, limit -> -40);
        assertThat(store.isUp()).isFalse();
        redis.thaw();
        awaitUp(store);
        Eventually.holds(() -> assertThat(used(allowance, KEY)).isEqualTo(20));
        allowance.adjust(raised, limit -> -5);
        Eventually.holds(() -> assertThat(used(allowance, KEY)).isEqualTo(15));
    }

    @ParameterizedTest
    @EnumSource(names = {"LOCAL", "ALLOW"})
    void aRefundAfterAResetInAnOutageLeavesTheNewChargeToBeCaughtUp(OnStoreFailure onFailure) {
        TestStore store = start(Driver.LETTUCE);
        TestAllowance allowance = store.open("p", MONTHLY, onFailure);
        redis.freeze();
        Receipt first = allowance.reserve(KEY, 10, 0);
        store.reset("p", KEY, true);
        allowance.reserve(KEY, 7, 0);
        allowance.adjust(first, limit -> -10);
        redis.thaw();
        awaitUp(store);
        assertThat(used(allowance, KEY)).isEqualTo(7);
    }

    @Test
    void inAnOutageTheClaimsOfOneCallAreStillTakenAllOrNone() {
        TestStore store = start(Driver.LETTUCE);
        TestAllowance local = store.open("local", THREE);
        TestAllowance lenient = store.open("lenient", MONTHLY, OnStoreFailure.ALLOW);
        TestAllowance strict = store.open("strict", THREE, OnStoreFailure.DENY);
        redis.freeze();
        assertThat(store.reserve(local.claim(KEY, 2, 0), lenient.claim(KEY, 5, 0), strict.claim(KEY, 1, 0)))
                .containsOnly(false);
        assertThat(store.reserve(local.claim(KEY, 2, 0), lenient.claim(KEY, 5, 0)))
                .containsOnly(true);
        assertThat(store.reserve(local.claim(KEY, 2, 0), lenient.claim(KEY, 5, 0)))
                .containsOnly(false);
        redis.thaw();
        awaitUp(store);
        assertThat(used(lenient, KEY)).isEqualTo(5);
    }

    @Test
    void aRefundOfAnOutagesChargeAfterAnotherNodesResetLeavesTheNewChargeAlone() {
        TestStore store = start(Driver.LETTUCE);
        TestAllowance allowance = store.open("p", MONTHLY);
        redis.freeze();
        Receipt first = allowance.reserve(KEY, 10, 0);
        Receipt witness = allowance.reserve(OTHER, 10, 0);
        redis.thaw();
        awaitUp(store);
        TestStore other = nodes.start(clock);
        other.reset("p", KEY, true);
        other.open("p", MONTHLY).reserve(KEY, 7, 0);
        allowance.adjust(first, limit -> -10);
        allowance.adjust(witness, limit -> -10);
        Eventually.holds(() -> assertThat(used(allowance, OTHER)).isZero());
        assertThat(used(allowance, KEY)).isEqualTo(7);
    }

    @Test
    void anOverrunOfAnEarlierChargeCountsDuringTheOutageAndOnceAfterIt() {
        TestStore store = start(Driver.LETTUCE);
        TestAllowance allowance = store.open("p", MONTHLY);
        Receipt estimate = allowance.reserve(KEY, 60, 0);
        redis.freeze();
        allowance.adjust(estimate, limit -> 38);
        assertThat(passed(allowance, KEY, 5)).isEqualTo(2);
        redis.thaw();
        awaitUp(store);
        assertThat(used(allowance, KEY)).isEqualTo(100);
    }

    @Test
    void aLimitOfZeroRefusesEvenUnderAllow() {
        TestStore store = start(Driver.LETTUCE);
        redis.kill();
        assertThat(store.open("p", List.of(limit(SLIDING_LOG, "0/hour")), OnStoreFailure.ALLOW)
                        .reserve(KEY, 1, 0)
                        .retryAfter())
                .isEqualTo(Micros.NEVER);
        assertThat(store.open("p", List.of(), OnStoreFailure.DENY)
                        .reserve(KEY, 1, 0)
                        .allowed())
                .isTrue();
    }

    @Test
    void quotaStaysExactWhileRedisComesAndGoesUnderLoad() {
        TestStore store = start(Driver.LETTUCE);
        TestAllowance allowance = store.open("p", List.of(quota(Rate.MAX_COUNT, Quota.Unit.MONTH)));
        AtomicBoolean running = new AtomicBoolean(true);
        List<CompletableFuture<Long>> threads = Stream.generate(() -> CompletableFuture.supplyAsync(
                        () -> {
                            long served = 0;
                            while (running.get()) {
                                served += passed(allowance, KEY, 1);
                            }
                            return served;
                        },
                        task -> new Thread(task).start()))
                .limit(3)
                .toList();
        try {
            for (int round = 0; round < 3; round++) {
                run("CLIENT KILL TYPE normal");
                redis.freeze();
                Eventually.holds(() -> assertThat(store.isUp()).isFalse());
                redis.thaw();
                awaitUp(store);
            }
        } finally {
            running.set(false);
        }
        long served = threads.stream().mapToLong(CompletableFuture::join).sum();
        Eventually.holds(() -> assertThat(used(allowance, KEY)).isEqualTo(served));
    }
}
