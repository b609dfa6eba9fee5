package io.github.ratelimit.internal.redis;

import static io.github.ratelimit.internal.redis.Nodes.awaitUp;
import static io.github.ratelimit.internal.redis.Nodes.used;
import static io.github.ratelimit.internal.store.StoreContract.quota;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.policy.OnStoreFailure;
import io.github.ratelimit.internal.policy.Quota;
import io.github.ratelimit.internal.store.shared.Batch;
import io.github.ratelimit.internal.store.shared.Link;
import io.github.ratelimit.internal.store.shared.Operation;
import io.github.ratelimit.testing.ManualClock;
import io.github.ratelimit.testing.TestAllowance;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol;

/** Slots move from the first master to the second, by the commands that {@code redis-cli --cluster reshard} sends. */
class ReshardingTest {

    private static final List<Limit> MONTHLY = List.of(quota(1_000_000, Quota.Unit.MONTH));

    private static Cluster cluster;
    private static RedisServer from;
    private static RedisServer to;
    private static Iterator<Integer> unmovedSlots;

    private final ManualClock clock = new ManualClock();

    @BeforeAll
    static void startCluster() {
        cluster = new Cluster();
        from = cluster.servers.get(0);
        to = cluster.servers.get(1);
        unmovedSlots = IntStream.range(0, KeyLayout.SHARDS)
                .map(KeyLayout::slotOf)
                .filter(slot -> slot < 5_000)
                .distinct()
                .iterator();
    }

    @AfterAll
    static void stopCluster() {
        cluster.close();
    }

    private static void beginMove(int slot) {
        to.tell(jedis -> jedis.clusterSetSlotImporting(slot, from.ask(Jedis::clusterMyId)));
        from.tell(jedis -> jedis.clusterSetSlotMigrating(slot, to.ask(Jedis::clusterMyId)));
    }

    /** Fails if a key has come to be on both masters. */
    private static void moveKeys(int slot, Predicate<String> which) {
        from.tell(jedis -> jedis.clusterGetKeysInSlot(slot, 1_000).stream()
                .filter(which)
                .forEach(key -> jedis.migrate(RedisServer.HOST, to.port, key, 0, 30_000)));
    }

    private static void finishMove(int slot) {
        moveKeys(slot, any -> true);
        String id = to.ask(Jedis::clusterMyId);
        Stream.of(to, from, cluster.servers.get(2))
                .forEach(server -> server.tell(jedis -> jedis.clusterSetSlotNode(slot, id)));
    }

    private static List<Long> usedByKey(TestAllowance allowance, List<Key> keys) {
        return keys.stream().map(key -> used(allowance, key)).toList();
    }

    @ParameterizedTest
    @EnumSource
    void reshardingUnderLoadIsNoOutageAndCountsExactly(Driver driver) throws Exception {
        List<Integer> slots = Stream.generate(unmovedSlots::next).limit(20).toList();
        List<Key> keys = Cluster.keysWhere("p", slots::contains, 100);
        try (Nodes nodes = new Nodes(driver, cluster.configuration())) {
            TestAllowance allowance = awaitUp(nodes.start(clock)).open("p", MONTHLY, OnStoreFailure.DENY);
            try (Load load = new Load(8, allowance, keys)) {
                for (int slot : slots) {
                    beginMove(slot);
                    moveKeys(slot, key -> key.hashCode() % 2 == 0);
                    load.awaitMore(keys.size());
                    finishMove(slot);
                }
                load.awaitMore(keys.size());
                load.stop();
                assertThat(load.refused).hasValue(0);
                assertThat(usedByKey(allowance, keys)).isEqualTo(load.servedByKey());
            }
            assertThat(nodes.outages).hasValue(0);
            assertThat(from.<String>ask(jedis -> jedis.info("errorstats"))).contains("TRYAGAIN", "ASK", "MOVED");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aSlotThatIsLeftHalfMovedCountsExactlyThoughConnectionsBreak(Driver driver) throws Exception {
        int slot = unmovedSlots.next();
        List<Key> keys = Cluster.keysWhere("p", each -> each == slot, 6);
        try (Nodes nodes = new Nodes(driver, cluster.configuration())) {
            TestAllowance allowance = awaitUp(nodes.start(clock)).open("p", MONTHLY, OnStoreFailure.DENY);
            // Two keys stay, two move, and two are new to Redis.
            try (Load before = new Load(1, allowance, keys.subList(0, 4))) {
                before.awaitMore(4);
            }
            List<Long> start = usedByKey(allowance, keys);
            beginMove(slot);
            KeyLayout layout = new KeyLayout("shop", null);
            moveKeys(
                    slot,
                    name -> keys.subList(2, 4).stream()
                            .anyMatch(key -> layout.state("p", key).name().equals(name)));
            try (Load load = new Load(8, allowance, keys)) {
                for (int i = 0; i < 30; i++) {
                    load.awaitMore(20);
                    (i % 2 == 0 ? from : to)
                            .tell(jedis -> jedis.sendCommand(Protocol.Command.CLIENT, "KILL", "TYPE", "normal"));
                }
                load.stop();
                List<Long> expected = IntStream.range(0, keys.size())
                        .mapToObj(i -> start.get(i) + load.servedByKey().get(i))
                        .toList();
                assertThat(load.refused).hasValue(0);
                assertThat(usedByKey(awaitUp(nodes.start(clock)).open("p", MONTHLY), keys))
                        .isEqualTo(expected);
                finishMove(slot);
                assertThat(usedByKey(allowance, keys)).isEqualTo(expected);
            }
            assertThat(nodes.outages).hasValue(0);
        }
    }

    @Test
    void aBatchThatIsSentAgainRunsOnceWhereverItsSlotHasGotTo() throws Exception {
        int slot = unmovedSlots.next();
        List<Key> keys = Cluster.keysWhere("p", each -> each == slot, 2);
        try (Nodes nodes = new Nodes(Driver.LETTUCE, cluster.configuration());
                Link link = nodes.connect(clock)) {
            Batch whole = batchOf(1, keys);
            assertThat(run(link, whole)).containsOnly(1L);
            beginMove(slot);
            moveKeys(slot, key -> key.contains("@"));
            assertThat(run(link, whole)).containsOnly(1L);

            Batch inParts = batchOf(2, keys);
            assertThat(run(link, inParts)).containsOnly(2L);
            assertThat(run(link, inParts)).containsOnly(2L);
            moveKeys(slot, any -> true);
            assertThat(run(link, inParts)).containsOnly(2L);
            finishMove(slot);
            assertThat(run(link, inParts)).containsOnly(2L);
            assertThat(run(link, batchOf(3, keys))).containsOnly(3L);
        }
    }

    private Batch batchOf(long sequence, List<Key> keys) {
        KeyLayout layout = new KeyLayout("shop", null);
        List<List<? extends Operation>> calls = new ArrayList<>();
        keys.forEach(key -> calls.add(
                List.of(new Operation.Decide(layout.state("p", key), MONTHLY, 1, 0, Operation.Mode.RESERVE))));
        return new Batch(layout.state("p", keys.get(0)).shard(), 42, sequence, Micros.now(clock), calls, Map.of());
    }

    private static List<Long> run(Link link, Batch batch) {
        return link.run(batch).exceptionallyCompose(moved -> link.run(batch)).toCompletableFuture().join().stream()
                .map(answer -> answer.counts().get(0).used())
                .toList();
    }
}
