package io.github.ratelimit.internal.redis;

import static io.github.ratelimit.internal.policy.Algorithm.SLIDING_LOG;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.policy.Algorithm;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.OnStoreFailure;
import io.github.ratelimit.internal.policy.Quota;
import io.github.ratelimit.internal.store.StoreContract;
import io.github.ratelimit.internal.store.shared.StoreLog;
import io.github.ratelimit.testing.Eventually;
import io.github.ratelimit.testing.Receipt;
import io.github.ratelimit.testing.TestAllowance;
import io.github.ratelimit.testing.TestStore;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.logging.Level;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import redis.clients.jedis.Protocol;

@ExtendWith(OutputCaptureExtension.class)
class ClusterTest extends StoreContract {

    private static Cluster cluster;
    private static Nodes nodes;

    @BeforeAll
    static void startCluster() {
        cluster = new Cluster();
        nodes = new Nodes(Driver.LETTUCE, cluster.configuration());
    }

    @AfterAll
    static void stopCluster() throws Exception {
        nodes.close();
        cluster.close();
    }

    @Override
    protected TestStore newStore(RateLimitClock clock) {
        return nodes.startAlone(clock);
    }

    @AfterEach
    void redisMadeEveryDecision() {
        assertThat(nodes.fallbacks.getAndSet(0)).isZero();
    }

    private static long race(TestStore node) {
        List<TestAllowance> policies = Stream.of("a", "b")
                .map(name -> node.open(name, List.of(limit(SLIDING_LOG, "2/hour"))))
                .toList();
        return Stream.generate(() -> CompletableFuture.supplyAsync(
                        () -> IntStream.range(0, 100)
                                .mapToLong(i -> Nodes.passed(policies.get(i % 2), new Key("user", "u" + i / 2), 1))
                                .sum(),
                        task -> new Thread(task).start()))
                .limit(8)
                .toList()
                .stream()
                .mapToLong(CompletableFuture::join)
                .sum();
    }

    @ParameterizedTest
    @EnumSource
    void racingPoliciesAndKeysSpreadOverAllShards(Driver driver) throws Exception {
        cluster.servers.forEach(server -> server.tell(jedis -> {
            jedis.flushAll();
            jedis.scriptFlush();
            jedis.configResetStat();
        }));
        try (Nodes others = new Nodes(driver, cluster.configuration())) {
            assertThat(race(others.startAlone(clock))).isEqualTo(200);
            assertThat(others.fallbacks).hasValue(0);
        }
        assertThat(cluster.servers).allSatisfy(server -> {
            assertThat(server.states()).isNotEmpty();
            assertThat(server.<String>ask(jedis -> jedis.info("errorstats"))).doesNotContain("CROSSSLOT");
        });
    }

    @Test
    void aClusterBehindOneAddressIsNoticed() throws Exception {
        try (RedisServer whole = new RedisServer("cluster-enabled yes", "cluster-port " + RedisServer.freePort());
                Nodes others = new Nodes(Driver.LETTUCE, whole.port)) {
            whole.tell(jedis -> jedis.clusterAddSlotsRange(0, 16_383));
            assertThat(race(others.startAlone(clock))).isEqualTo(200);
            assertThat(others.fallbacks).hasValue(0);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aFrozenShardIsOneOutageForItsOwnKeys(Driver driver) throws Exception {
        String policy = "frozen-" + driver;
        List<Key> frozen = Cluster.keysOn(1, policy, 200);
        Key healthy = Cluster.keysOn(0, policy, 1).get(0);
        List<Limit> daily = List.of(quota(100, Quota.Unit.DAY));
        try (StoreLog log = new StoreLog(Level.INFO);
                Nodes others = new Nodes(driver, cluster.configuration())) {
            TestStore node = Nodes.awaitUp(others.start(clock, Nodes.BRIEF));
            TestAllowance allowance = node.open(policy, daily);
            TestAllowance strict = node.open(policy, daily, OnStoreFailure.DENY);
            cluster.servers.get(1).freeze();
            try {
                assertThat(frozen).allMatch(key -> Nodes.passed(allowance, key, 3) == 3);
                assertThat(List.of(
                                node.isUp(),
                                node.store().isUp(policy, frozen.get(0)),
                                node.store().isUp(policy, healthy)))
                        .containsExactly(false, false, true);
                assertThat(Nodes.passed(strict, healthy, 5)).isEqualTo(5);
                assertThat(others.fallbacks).hasValue(600);
            } finally {
                cluster.servers.get(1).thaw();
            }
            Nodes.awaitUp(node);
            assertThat(frozen).allMatch(key -> Nodes.used(allowance, key) == 3);
            assertThat(Nodes.used(allowance, healthy)).isEqualTo(5);
            assertThat(others.outages).hasValue(1);
            assertThat(log.lines)
                    .satisfiesExactly(
                            down -> assertThat(down)
                                    .startsWith("Redis failed at 127.0.0.1:" + cluster.servers.get(1).port),
                            up -> assertThat(up).startsWith("Redis answers again"));
        }
    }

    @Test
    void aCallWithKeysOnAFailedShardIsStillAllOrNone() throws Exception {
        Key away = Cluster.keysOn(1, "away", 1).get(0);
        Key shared = Cluster.keysOn(0, "shared", 1).get(0);
        try (Nodes others = new Nodes(Driver.LETTUCE, cluster.configuration())) {
            TestStore node = Nodes.awaitUp(others.start(clock, Nodes.BRIEF));
            TestAllowance local = node.open("away", List.of(quota(10, Quota.Unit.DAY)));
            TestAllowance remote = node.open("shared", List.of(limit(SLIDING_LOG, "10/hour")));
            cluster.servers.get(1).freeze();
            try {
                assertThat(node.reserve(local.claim(away, 4, 0), remote.claim(shared, 6, 0)))
                        .containsOnly(true);
                assertThat(node.reserve(local.claim(away, 7, 0), remote.claim(shared, 1, 0)))
                        .containsOnly(false);
                assertThat(node.reserve(local.claim(away, 1, 0), remote.claim(shared, 5, 0)))
                        .containsOnly(false);
                // A claim that may wait is asked last, so the other has been taken by then.
                assertThat(node.reserve(local.claim(away, 1, 0), remote.claim(shared, 6, 1)))
                        .containsOnly(false);
                assertThat(List.of(Nodes.used(local, away), Nodes.used(remote, shared)))
                        .containsExactly(4L, 6L);
            } finally {
                cluster.servers.get(1).thaw();
            }
            Nodes.awaitUp(node);
            assertThat(List.of(Nodes.used(local, away), Nodes.used(remote, shared)))
                    .containsExactly(4L, 6L);
        }
    }

    @Test
    void aPromotedReplicaGetsWhatWasOwedToItsDeadMasterAndLittleIsLogged(CapturedOutput output) throws Exception {
        List<Key> keys = Cluster.keysOn(1, "p", 50);
        try (Cluster own = new Cluster("repl-diskless-sync-delay 0");
                Nodes lettuce = new Nodes(Driver.LETTUCE, own.configuration());
                Nodes jedis = new Nodes(Driver.JEDIS, own.configuration())) {
            RedisServer replica = own.addReplicaOf(own.servers.get(1));
            List<TestStore> fleet = Stream.of(lettuce, jedis)
                    .map(each -> Nodes.awaitUp(each.start(clock, Nodes.BRIEF)))
                    .toList();
            List<TestAllowance> allowances = fleet.stream()
                    .map(node -> node.open("p", List.of(quota(100, Quota.Unit.DAY))))
                    .toList();
            long linesBefore = output.getAll().lines().count();
            own.servers.get(1).kill();
            allowances.forEach(allowance -> assertThat(keys).allMatch(key -> Nodes.passed(allowance, key, 2) == 2));
            replica.tell(server -> server.sendCommand(Protocol.Command.CLUSTER, "FAILOVER", "TAKEOVER"));
            fleet.forEach(Nodes::awaitUp);
            assertThat(keys).allMatch(key -> Nodes.used(allowances.get(0), key) == 4);
            assertThat(output.getAll().lines().skip(linesBefore))
                    .as("with the clients' own lines")
                    .hasSizeLessThan(12);
        }
    }

    @ParameterizedTest
    @EnumSource
    void theCallsForTwoShardsTravelSideBySide(Driver driver) throws Exception {
        String policy = "beside-" + driver;
        try (Nodes others = new Nodes(driver, cluster.configuration())) {
            TestStore node = Nodes.awaitUp(others.start(clock));
            TestAllowance allowance = node.open(policy, List.of(limit(SLIDING_LOG, "10/hour")));
            List<Receipt> claims = IntStream.range(0, 3)
                    .mapToObj(master ->
                            allowance.claim(Cluster.keysOn(master, policy, 1).get(0), 1, 0))
                    .toList();
            List<RedisServer> silent = List.of(cluster.servers.get(0), cluster.servers.get(2));
            silent.forEach(RedisServer::freeze);
            CompletableFuture<Void> answered = node.store().reserve(claims);
            try {
                Eventually.holds(
                        () -> assertThat(cluster.servers.get(1).states()).anyMatch(key -> key.contains(policy)));
            } finally {
                silent.forEach(RedisServer::thaw);
            }
            answered.join();
            assertThat(claims).allMatch(Receipt::isTaken);
        }
    }

    @Test
    void theNodesAreAskedWhereTheAclHidesTheSlots() throws Exception {
        cluster.servers.forEach(server -> server.tell(jedis -> jedis.aclSetUser(
                "limiter",
                "on",
                ">pass",
                "~ratelimit:*",
                "+@connection",
                "+eval",
                "+evalsha",
                "+mget",
                "+set",
                "+time",
                "+cluster|nodes")));
        RedisClusterConfiguration restricted = cluster.configuration();
        restricted.setUsername("limiter");
        restricted.setPassword("pass");
        try (Nodes others = new Nodes(Driver.LETTUCE, restricted)) {
            assertThat(race(others.startAlone(clock))).isEqualTo(200);
            assertThat(others.fallbacks).hasValue(0);
        }
    }

    @Test
    void aCallerThatIsRefusedOnOneShardNeverHoldsTheLastPermitOfAll() {
        TestAllowance own = store.open("own", List.of(Limit.ofConcurrency("own", 1)));
        TestAllowance common = store.open("common", List.of(limit(Algorithm.SLIDING_LOG, "1/hour")));
        own.reserve(KEY, 1, 0);
        AtomicBoolean running = new AtomicBoolean(true);
        CompletableFuture<Void> flood = CompletableFuture.runAsync(
                () -> {
                    while (running.get()) {
                        assertThat(store.reserve(common.claim(Key.GLOBAL, 1, 0), own.claim(KEY, 1, 0)))
                                .containsOnly(false);
                    }
                },
                task -> new Thread(task).start());
        try {
            assertThat(IntStream.range(0, 500)
                            .mapToLong(i -> Nodes.used(common, Key.GLOBAL))
                            .sum())
                    .isZero();
        } finally {
            running.set(false);
        }
        flood.join();
    }
}
