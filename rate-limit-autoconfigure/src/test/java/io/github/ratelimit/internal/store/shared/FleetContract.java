package io.github.ratelimit.internal.store.shared;

import static io.github.ratelimit.internal.store.StoreContract.limit;
import static io.github.ratelimit.internal.store.StoreContract.quota;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.policy.Algorithm;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.policy.OnStoreFailure;
import io.github.ratelimit.internal.policy.Quota;
import io.github.ratelimit.testing.Eventually;
import io.github.ratelimit.testing.ManualClock;
import io.github.ratelimit.testing.Receipt;
import io.github.ratelimit.testing.TestAllowance;
import io.github.ratelimit.testing.TestStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.logging.Level;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a fleet does through an outage under {@code on-store-failure: share}, on any server. */
public abstract class FleetContract {
    private static final Key KEY = new Key("ip", "203.0.113.9");
    private static final List<Limit> HOURLY = List.of(limit(Algorithm.SLIDING_LOG, "100/hour"));
    private static final List<Limit> MONTHLY = List.of(quota(300, Quota.Unit.MONTH));

    private final ManualClock clock = new ManualClock();
    private final String namespace = UUID.randomUUID().toString();
    private final List<TestStore> fleet = new ArrayList<>();
    private final StoreLog log = new StoreLog(Level.WARNING);

    @TempDir
    Path directory;

    /** Starts a node, whether or not the server answers. */
    protected abstract TestStore startNode(RateLimitClock clock, StoreOptions options);

    /** Makes the server fail every call at once. It keeps what it holds. */
    protected abstract void breakServer();

    protected abstract void mendServer();

    @AfterEach
    void stopFleet() {
        log.close();
        mendServer();
        fleet.forEach(TestStore::close);
    }

    private TestStore addNode(String secret) {
        TestStore node = startNode(clock, new StoreOptions(namespace, secret, Duration.ofSeconds(30), false));
        fleet.add(node);
        return node;
    }

    private void start(int nodes) {
        IntStream.range(0, nodes).forEach(i -> addNode(null));
        awaitUp();
        passSeconds(1);
    }

    /** Does each node's housekeeping, and waits for the calls that it causes. */
    private void passSeconds(int seconds) {
        for (int i = 0; i < seconds; i++) {
            for (TestStore node : fleet) {
                node.maintain();
                node.open("idle", HOURLY).peek(KEY, 0, 0);
            }
        }
    }

    private void awaitUp() {
        Eventually.holds(() -> assertThat(fleet).allMatch(TestStore::isUp));
    }

    private void beginOutage() {
        breakServer();
        Eventually.holds(() -> {
            fleet.forEach(node -> node.open("idle", HOURLY).reserve(Key.GLOBAL, 1, 0));
            assertThat(fleet).noneMatch(TestStore::isUp);
        });
    }

    private void endOutage() {
        mendServer();
        awaitUp();
    }

    private TestAllowance on(int node, List<Limit> limits) {
        return fleet.get(node).open("p", limits, OnStoreFailure.SHARE);
    }

    /** Sends calls to the nodes in turn, and returns how many passed. */
    private long spread(List<Limit> limits, int calls) {
        return IntStream.range(0, calls)
                .filter(i -> on(i % fleet.size(), limits).reserve(KEY, 1, 0).allowed())
                .count();
    }

    private long sendTo(int node, List<Limit> limits, int calls) {
        return IntStream.range(0, calls)
                .filter(i -> on(node, limits).reserve(KEY, 1, 0).allowed())
                .count();
    }

    private long used(List<Limit> limits) {
        return on(0, limits).peek(KEY, 0, 0).status(0).used();
    }

    @ParameterizedTest
    @EnumSource(names = "LEAKY_BUCKET", mode = EnumSource.Mode.EXCLUDE)
    void threeNodesStayWithinARateDuringAnOutageAndAfterIt(Algorithm algorithm) {
        List<Limit> limits = List.of(limit(algorithm, "100/hour"));
        start(3);
        beginOutage();
        assertThat(spread(limits, 400)).isEqualTo(102);
        mendServer();
        // The client goes on while the nodes come back, one by one.
        Eventually.holds(() -> {
            boolean allUp = fleet.stream().allMatch(TestStore::isUp);
            if (spread(limits, 3) > 0) {
                throw new IllegalStateException("A call passed after the limit was used up.");
            }
            assertThat(allUp).isTrue();
        });
        assertThat(used(limits)).isEqualTo(102);
    }

    @Test
    void threeNodesShareWhatIsLeftOfAQuota() {
        start(3);
        spread(MONTHLY, 140);
        beginOutage();
        long during = spread(MONTHLY, 900);
        endOutage();

        assertThat(140 + during).isBetween(300L, 306L);
        assertThat(spread(MONTHLY, 30)).isZero();
        assertThat(used(MONTHLY)).isEqualTo(140 + during);
    }

    @ParameterizedTest
    @EnumSource
    void throughALongOutageTheFleetGrantsWhatOneNodeWould(Algorithm algorithm) {
        List<Limit> limits = List.of(limit(algorithm, "60/minute"));
        start(3);
        beginOutage();
        long together = 0;
        long alone = 0;
        try (TestStore one = TestStore.inMemory(clock, 10, 10, null)) {
            for (int second = 0; second < 600; second++) {
                together += spread(limits, 6);
                alone += IntStream.range(0, 6)
                        .filter(i -> one.open("p", limits).reserve(KEY, 1, 0).allowed())
                        .count();
                clock.advanceSeconds(1);
            }
        }
        assertThat(together).isCloseTo(alone, withinPercentage(2));
    }

    @ParameterizedTest
    @CsvSource({"SLIDING_LOG, 20, 100", "FIXED_WINDOW, 0, 100", "SLIDING_WINDOW, 50, 120", "TOKEN_BUCKET, 0, 100"})
    void whatWasUsedInAnOutageComesFreeAtItsOwnTime(Algorithm algorithm, long usedAtMinute60, int freeAtMinute) {
        List<Limit> limits = List.of(limit(algorithm, "100/hour"));
        start(2);
        beginOutage();
        sendTo(0, limits, 30);
        clock.advanceSeconds(40 * 60);
        sendTo(1, limits, 5);
        clock.advanceSeconds(5 * 60);
        sendTo(0, limits, 15);
        endOutage();
        clock.advanceSeconds(15 * 60);

        assertThat(used(limits)).isEqualTo(usedAtMinute60);
        clock.advanceSeconds((freeAtMinute - 60) * 60L);
        assertThat(used(limits)).isEqualTo(algorithm == Algorithm.SLIDING_LOG ? 15 : 0);
    }

    @Test
    void aClientThatUsesOneNodeKeepsItsWholeLimit() {
        start(3);
        sendTo(1, HOURLY, 20);
        beginOutage();
        assertThat(sendTo(1, HOURLY, 200)).isEqualTo(80);
    }

    @Test
    void aClientCannotPassForTheOnlyUserOfEachNode() {
        start(3);
        IntStream.range(0, 3).forEach(node -> sendTo(node, MONTHLY, 20));
        beginOutage();
        assertThat(List.of(sendTo(1, MONTHLY, 300), sendTo(2, MONTHLY, 300))).containsExactly(87L, 80L);
    }

    @Test
    void aSpreadClientDoesNotPassForOneNodesBecauseItsBucketDrains() {
        List<Limit> bucket = List.of(limit(Algorithm.TOKEN_BUCKET, "60/minute"));
        start(3);
        for (int call = 0; call < 30; call++) {
            sendTo(call % 3, bucket, 1);
            clock.advanceMicros(830_000);
        }
        beginOutage();
        assertThat(sendTo(0, bucket, 100)).isLessThanOrEqualTo(20);
    }

    @Test
    void anOutageFreesNoPermitOfALogEarly() {
        start(1);
        spread(HOURLY, 1);
        clock.advanceSeconds(59 * 60);
        spread(HOURLY, 99);
        beginOutage();
        clock.advanceSeconds(60);
        assertThat(spread(HOURLY, 100)).isEqualTo(1);
        clock.advanceSeconds(59 * 60);
        assertThat(spread(HOURLY, 200)).isEqualTo(99);
    }

    @Test
    void aSlidingWindowGoesOnFreeingPermitsInAnOutage() {
        List<Limit> window = List.of(limit(Algorithm.SLIDING_WINDOW, "100/minute"));
        start(1);
        spread(window, 100);
        clock.advanceSeconds(66);
        assertThat(spread(window, 4)).isEqualTo(4);
        beginOutage();
        clock.advanceSeconds(24);
        assertThat(spread(window, 100)).isEqualTo(46);
    }

    @Test
    void aBlockInAnOutageHoldsForAClientThatTheServerKnew() {
        start(1);
        spread(HOURLY, 1);
        beginOutage();
        fleet.get(0).block("p", KEY, Micros.HOUR);
        assertThat(spread(HOURLY, 1)).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aResetOfRatesLeavesTheQuotaSpentInAnOutage(boolean resetFirst) {
        List<Limit> both = List.of(HOURLY.get(0), quota(110, Quota.Unit.MONTH));
        start(1);
        spread(both, 100);
        if (resetFirst) {
            fleet.get(0).reset("p", KEY, false);
            beginOutage();
        } else {
            beginOutage();
            fleet.get(0).reset("p", KEY, false);
        }
        assertThat(spread(both, 100)).isEqualTo(10);
    }

    @Test
    void aCallThatOutlastsTheOutageIsStillRefunded() {
        start(1);
        beginOutage();
        Receipt first = on(0, HOURLY).reserve(KEY, 1, 0);
        clock.advanceSeconds(100);
        spread(HOURLY, 1);
        endOutage();
        on(0, HOURLY).adjust(first, limit -> -1);
        Eventually.holds(() -> assertThat(used(HOURLY)).isEqualTo(1));
    }

    @Test
    void aPlaceThatIsFreedWhileTheNodesCatchUpIsFreeAfterwards() {
        List<Limit> limits = List.of(HOURLY.get(0), Limit.ofConcurrency("p", 1));
        start(2);
        beginOutage();
        Receipt call = on(0, limits).reserve(KEY, 1, 0);
        mendServer();
        TestStore witness = startNode(clock, new StoreOptions(namespace, null, Duration.ofSeconds(30), false));
        fleet.add(witness);
        Eventually.holds(
                () -> assertThat(on(2, limits).peek(KEY, 0, 0).status(1).used()).isEqualTo(1));
        on(0, limits).adjust(call, limit -> limit.countsPlaces() ? -1 : 0);
        awaitUp();
        Eventually.holds(
                () -> assertThat(on(2, limits).peek(KEY, 0, 0).status(1).used()).isZero());
    }

    @Test
    void aFewCallsToOneNodeProveNothing() {
        start(2);
        sendTo(0, HOURLY, 2);
        beginOutage();
        assertThat(sendTo(0, HOURLY, 200)).isEqualTo(49);
    }

    @Test
    void aNodeThatIsAloneGrantsEverythingOnceTheOthersHaveLeft() {
        start(3);
        fleet.remove(2).close();
        fleet.remove(1).close();
        passSeconds(1);
        beginOutage();
        assertThat(spread(HOURLY, 200)).isEqualTo(100);
    }

    @Test
    void aNodeThatStartsInAnOutageGrantsAThird() {
        breakServer();
        addNode(null);
        assertThat(spread(HOURLY, 200)).isEqualTo(34);
        endOutage();
        assertThat(used(HOURLY)).isEqualTo(34);
    }

    @Test
    void aSecondOutageStartsFromWhatTheServerSaidInBetween() {
        start(2);
        beginOutage();
        assertThat(sendTo(0, MONTHLY, 300)).isEqualTo(150);
        endOutage();
        spread(MONTHLY, 10);
        beginOutage();
        assertThat(sendTo(1, MONTHLY, 300) + sendTo(0, MONTHLY, 300)).isEqualTo(141);
    }

    @Test
    void localStillGrantsEachNodeTheWholeLimit() {
        start(2);
        beginOutage();
        assertThat(IntStream.range(0, 400)
                        .filter(i -> fleet.get(i % 2)
                                .open("p", HOURLY, OnStoreFailure.LOCAL)
                                .reserve(KEY, 1, 0)
                                .allowed()))
                .hasSize(200);
    }

    @Test
    void aCostAboveOneNodesPartIsToldToComeBackSoon() {
        start(2);
        beginOutage();
        Receipt large = on(0, HOURLY).reserve(KEY, 51, 0);

        assertThat(large.isStoreDown()).isTrue();
        assertThat(large.retryAfter()).isEqualTo(Micros.SECOND);
        assertThat(on(0, HOURLY).reserve(KEY, 101, 0).retryAfter()).isEqualTo(Micros.NEVER);
        assertThat(on(0, HOURLY).reserve(KEY, 50, 0).allowed()).isTrue();
    }

    @Test
    void aSettledCostCountsAgainstTheNodesPartAndReachesTheServer() {
        start(2);
        beginOutage();
        on(0, HOURLY).adjust(on(0, HOURLY).reserve(KEY, 10, 0), limit -> 20);
        on(0, HOURLY).adjust(on(0, HOURLY).reserve(KEY, 15, 0), limit -> -10);

        assertThat(sendTo(0, HOURLY, 100)).isEqualTo(15);
        endOutage();
        assertThat(used(HOURLY)).isEqualTo(50);
    }

    @Test
    void aRefundOfAChargeFromBeforeTheOutageCountsAtOnce() {
        start(1);
        Receipt estimate = on(0, MONTHLY).reserve(KEY, 300, 0);
        beginOutage();
        on(0, MONTHLY).adjust(estimate, limit -> -40);

        assertThat(spread(MONTHLY, 100)).isEqualTo(40);
        endOutage();
        assertThat(used(MONTHLY)).isEqualTo(300);
    }

    @Test
    void placesAreDividedAndThoseOfTheOutageCountAfterIt() {
        List<Limit> four = List.of(Limit.ofConcurrency("p", 4));
        start(2);
        Receipt before = on(0, four).reserve(KEY, 1, 0);
        beginOutage();
        Receipt during = on(0, four).reserve(KEY, 1, 0);
        assertThat(spread(four, 10)).isEqualTo(2);
        on(0, four).adjust(before, limit -> -1);
        assertThat(spread(four, 10)).isEqualTo(1);

        endOutage();
        Eventually.holds(() -> assertThat(used(four)).isEqualTo(4));
        on(0, four).adjust(during, limit -> -1);
        Eventually.holds(
                () -> assertThat(on(1, four).peek(KEY, 0, 0).status(0).used()).isEqualTo(3));
    }

    /** A node that goes by its own clock writes what the server would have written ten minutes ahead. */
    @ParameterizedTest
    @EnumSource
    void aClientWithinItsLimitIsServedAfterTheServersClockStepsBack(Algorithm algorithm) {
        List<Limit> limits = List.of(limit(algorithm, "100/second"));
        start(1);
        clock.set(Instant.now().plusSeconds(600));
        sendTo(0, limits, 40);
        fleet.add(startNode(clock, new StoreOptions(namespace, null, Duration.ofSeconds(30), true)));
        awaitUp();

        AtomicLong passed = new AtomicLong();
        Eventually.holds(() -> {
            clock.advanceSeconds(1);
            assertThat(passed.addAndGet(sendTo(1, limits, algorithm == Algorithm.LEAKY_BUCKET ? 1 : 40)))
                    .isGreaterThan(algorithm == Algorithm.LEAKY_BUCKET ? 2 : 100);
        });
    }

    @Test
    void permitsThatAreBookedAheadAreNotTakenForAClocksStep() {
        List<Limit> limits = List.of(limit(Algorithm.SLIDING_LOG, "1/hour"));
        fleet.add(startNode(clock, new StoreOptions(namespace, null, Duration.ofSeconds(30), true)));
        awaitUp();
        List<Long> hoursAhead = Stream.generate(() -> Math.round(
                        (double) on(0, limits).reserve(KEY, 1, Micros.DAY).delay() / Micros.HOUR))
                .limit(4)
                .toList();

        assertThat(hoursAhead).containsExactly(0L, 1L, 2L, 3L);
    }

    private void restartWithQuotaFile(int node) {
        fleet.remove(node).close();
        ((SharedStore) addNode(null).store()).keepDebtsBeside(directory.resolve("quotas"));
    }

    @Test
    void aNodeThatStopsInAnOutageLeavesItsPartToTheNextProcess() {
        List<Limit> both = List.of(MONTHLY.get(0), limit(Algorithm.SLIDING_LOG, "1000/hour"));
        start(2);
        restartWithQuotaFile(1);
        passSeconds(1);
        spread(both, 100);
        beginOutage();
        assertThat(sendTo(1, both, 60)).isEqualTo(60);
        restartWithQuotaFile(1);
        assertThat(sendTo(1, both, 300)).as("the rest of its half").isEqualTo(40);
        restartWithQuotaFile(1);
        endOutage();
        restartWithQuotaFile(1);

        Receipt usage = on(1, both).peek(KEY, 0, 0);
        assertThat(List.of(usage.status(0).used(), usage.status(1).used())).containsOnly(200L);
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void aSettledCostThatIsStillQueuedOutlastsARestart() {
        start(1);
        restartWithQuotaFile(0);
        Receipt estimate = on(0, MONTHLY).reserve(KEY, 10, 0);
        beginOutage();
        on(0, MONTHLY).adjust(estimate, limit -> 25);
        restartWithQuotaFile(0);
        endOutage();
        assertThat(used(MONTHLY)).isEqualTo(35);
    }

    @Test
    void aBlockThatIsStillQueuedOutlastsARestartUnlessItWasLifted() {
        Key pardoned = new Key("ip", "203.0.113.10");
        start(1);
        restartWithQuotaFile(0);
        beginOutage();
        fleet.get(0).block("p", KEY, Micros.HOUR);
        fleet.get(0).block("p", pardoned, Micros.HOUR);
        fleet.get(0).reset("p", pardoned, false);
        restartWithQuotaFile(0);
        assertThat(spread(HOURLY, 1)).isZero();
        endOutage();

        assertThat(on(0, HOURLY).peek(KEY, 1, 0).blockedFor()).isEqualTo(Micros.HOUR);
        assertThat(on(0, HOURLY).peek(pardoned, 1, 0).blockedFor()).isZero();
    }

    @Test
    void aDamagedFileOfDebtsIsLoggedAndKept() throws IOException {
        start(1);
        restartWithQuotaFile(0);
        beginOutage();
        spread(MONTHLY, 5);
        fleet.get(0).close();
        Path file = directory.toFile().listFiles()[0].toPath();
        byte[] bytes = Files.readAllBytes(file);
        bytes[bytes.length - 9] ^= 1;
        Files.write(file, bytes);
        restartWithQuotaFile(0);

        assertThat(log.lines).anyMatch(line -> line.contains(file + " (") && line.contains("checksum"));
        assertThat(file).hasBinaryContent(bytes);
    }

    @Test
    void placesLastWhileTheirNodeLivesAndComeFreeWhenItsLeaseEnds() {
        List<Limit> two = List.of(Limit.ofConcurrency("p", 2));
        start(2);
        assertThat(sendTo(1, two, 3)).isEqualTo(2);
        for (int i = 0; i < 10; i++) {
            clock.advanceSeconds(6);
            passSeconds(1);
            assertThat(sendTo(0, two, 1)).isZero();
        }
        fleet.get(1).close();
        clock.advanceSeconds(14);
        assertThat(sendTo(0, two, 1)).isZero();
        clock.advanceSeconds(1);
        assertThat(sendTo(0, two, 3)).isEqualTo(2);
    }

    @Test
    void nodesWhoseSecretsDifferSaySoOnce() {
        addNode("pepper");
        addNode("salt");
        passSeconds(12);

        assertThat(log.lines)
                .hasSize(2)
                .allMatch(line -> line.contains("another rate-limit secret") && !line.contains("pepper"));
    }

    @Test
    void nodesWhosePeriodsDifferNameThePolicy() {
        start(2);
        fleet.forEach(node -> node.store().declare("same", new TreeSet<>(List.of("quota:day"))));
        fleet.get(0).store().declare("lazy", new TreeSet<>(List.of("quota:day")));
        passSeconds(8);
        assertThat(log.lines).isEmpty();

        fleet.get(0).store().declare("api", new TreeSet<>(List.of("sliding-log:minute")));
        fleet.get(1).store().declare("api", new TreeSet<>(List.of("sliding-log:hour")));
        passSeconds(8);
        assertThat(log.lines)
                .hasSize(2)
                .allMatch(line -> line.contains("other periods or algorithms for policy 'api'"));
    }
}
