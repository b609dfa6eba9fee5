package io.github.ratelimit.internal.redis;

import static io.github.ratelimit.internal.redis.Nodes.awaitUp;
import static io.github.ratelimit.internal.redis.Nodes.passed;
import static io.github.ratelimit.internal.redis.Nodes.used;
import static io.github.ratelimit.internal.store.StoreContract.quota;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Quota;
import io.github.ratelimit.internal.store.Mutation;
import io.github.ratelimit.testing.Eventually;
import io.github.ratelimit.testing.ManualClock;
import io.github.ratelimit.testing.Receipt;
import io.github.ratelimit.testing.TestAllowance;
import io.github.ratelimit.testing.TestStore;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol;

/** Batches that overlap. The proxy holds all replies, so what reaches Redis meanwhile has not waited for another's round trip. */
class DistantRedisTest {

    private static final Key KEY = new Key("ip", "203.0.113.9");
    private static final List<Limit> MONTHLY = List.of(quota(1_000_000, Quota.Unit.MONTH));

    private final ManualClock clock = new ManualClock();
    private final RedisServer redis = new RedisServer();
    private final Nodes near = new Nodes(Driver.LETTUCE, redis.port);
    private LossyProxy proxy;
    private Nodes far;

    private TestStore startFarAway(Driver driver) throws IOException {
        proxy = new LossyProxy(redis.port);
        proxy.delay = Duration.ofMillis(20);
        far = new Nodes(driver, proxy.port());
        TestStore store = awaitUp(far.start(clock));
        passed(store.open("distance", MONTHLY), KEY, 4);
        return store;
    }

    @AfterEach
    void stop() throws Exception {
        proxy.releaseReplies();
        assertThat(far.fallbacks).hasValue(0);
        far.close();
        near.close();
        proxy.close();
        redis.close();
    }

    /** Makes a call, and waits until it has left in a batch of its own. */
    private CompletableFuture<Void> sendAlone(Supplier<CompletableFuture<Void>> call) {
        int before = proxy.scriptCallsWith(":p:").size();
        CompletableFuture<Void> answered = call.get();
        Eventually.holds(() -> assertThat(proxy.scriptCallsWith(":p:")).hasSizeGreaterThan(before));
        return answered;
    }

    @ParameterizedTest
    @EnumSource
    void batchesOnOneKeyOverlapAndRunOnceThoughTheConnectionBreaks(Driver driver) throws IOException {
        TestStore store = startFarAway(driver);
        TestAllowance allowance = store.open("p", MONTHLY);
        TestAllowance witness = near.start(clock).open("p", MONTHLY);
        proxy.holdReplies();
        List<Receipt> claims =
                Stream.generate(() -> allowance.claim(KEY, 1, 0)).limit(8).toList();
        List<CompletableFuture<Void>> answers = claims.stream()
                .map(claim -> sendAlone(() -> store.store().reserve(claim)))
                .toList();
        Eventually.holds(() -> assertThat(used(witness, KEY)).isEqualTo(8));
        assertThat(answers).noneMatch(CompletableFuture::isDone);

        redis.tell(Jedis::scriptFlush);
        redis.tell(jedis -> jedis.sendCommand(Protocol.Command.CLIENT, "KILL", "TYPE", "normal"));
        proxy.releaseReplies();
        answers.forEach(CompletableFuture::join);
        assertThat(claims.stream().map(claim -> claim.status(0).used()))
                .containsExactly(1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L);
        assertThat(used(witness, KEY)).isEqualTo(8);
    }

    @ParameterizedTest
    @EnumSource
    void aBatchWaitsForOneThatRedisDidNotRun(Driver driver) throws IOException {
        TestStore store = startFarAway(driver);
        TestAllowance allowance = store.open("p", MONTHLY);
        TestAllowance witness = near.start(clock).open("p", MONTHLY);
        proxy.holdReplies();
        redis.tell(Jedis::scriptFlush);
        CompletableFuture<Void> reset = sendAlone(() -> store.store().apply(new Mutation.Reset("p", KEY, true)));
        Eventually.holds(() ->
                assertThat(redis.<String>ask(jedis -> jedis.info("errorstats"))).contains("NOSCRIPT"));
        // This brings the script back, so Redis could run the next batch before the reset.
        passed(witness, KEY, 3);
        CompletableFuture<Void> later = sendAlone(() -> store.store().reserve(allowance.claim(KEY, 5, 0)));
        assertThat(used(witness, KEY)).isEqualTo(3);
        proxy.releaseReplies();
        CompletableFuture.allOf(reset, later).join();
        assertThat(used(witness, KEY)).isEqualTo(5);
    }

    @ParameterizedTest
    @EnumSource
    void placesThatAreTakenAndFreedInTransitAreCounted(Driver driver) throws IOException {
        TestStore store = startFarAway(driver);
        List<Limit> three = List.of(Limit.ofConcurrency("p", 3));
        TestAllowance places = store.open("p", three);
        Receipt first = places.reserve(KEY, 1, 0);
        List<Receipt> claims =
                Stream.generate(() -> places.claim(KEY, 1, 0)).limit(5).toList();
        List<CompletableFuture<Void>> answers = new ArrayList<>();
        proxy.holdReplies();
        for (int i = 0; i < claims.size(); i++) {
            Receipt claim = claims.get(i);
            if (i == 3) {
                answers.add(sendAlone(() -> store.store().apply(new Mutation.Refund(first, limit -> 1))));
            }
            answers.add(sendAlone(() -> store.store().reserve(claim)));
        }
        proxy.releaseReplies();
        answers.forEach(CompletableFuture::join);
        assertThat(claims.stream().map(Receipt::isTaken)).containsExactly(true, true, false, true, false);
        assertThat(used(places, KEY)).isEqualTo(3);
    }

    @ParameterizedTest
    @EnumSource
    void aHundredCallersAreCountedExactlyWhileRepliesGetLost(Driver driver) throws IOException {
        TestAllowance allowance = startFarAway(driver).open("p", MONTHLY);
        try (Load load = new Load(100, allowance, List.of(KEY))) {
            for (int i = 0; i < 3; i++) {
                proxy.loseNextReply.set(true);
                load.awaitMore(500);
            }
            load.stop();
            assertThat(used(allowance, KEY)).isEqualTo(load.served());
        }
    }
}
