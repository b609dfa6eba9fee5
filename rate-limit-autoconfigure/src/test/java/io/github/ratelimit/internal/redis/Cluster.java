package io.github.ratelimit.internal.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.testing.Eventually;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol;

/** A real Cluster of three masters. */
final class Cluster implements AutoCloseable {

    private static final int SLOTS = 16_384;

    final List<RedisServer> servers = new ArrayList<>();

    private final List<String> settings;
    private int firstBusPort;

    Cluster(String... settings) {
        this.settings = List.of(settings);
        for (int i = 0; i < 3; i++) {
            int[] slots = IntStream.range(i * SLOTS / 3, (i + 1) * SLOTS / 3).toArray();
            addServer(i + 1).tell(jedis -> jedis.clusterAddSlots(slots));
        }
        Eventually.holds(() -> assertThat(servers)
                .allSatisfy(server -> assertThat(server.ask(Jedis::clusterInfo))
                        .contains("cluster_state:ok", "cluster_slots_ok:" + SLOTS)));
    }

    /** The epochs must differ. A replica whose own equals its master's does not raise it in a takeover, and is ignored. */
    private RedisServer addServer(int epoch) {
        int busPort = RedisServer.freePort();
        firstBusPort = servers.isEmpty() ? busPort : firstBusPort;
        RedisServer server = new RedisServer(
                Stream.concat(Stream.of("cluster-enabled yes", "cluster-port " + busPort), settings.stream())
                        .toArray(String[]::new));
        servers.add(server);
        server.tell(jedis -> jedis.clusterSetConfigEpoch(epoch));
        String[] meet = {"MEET", RedisServer.HOST, "" + servers.get(0).port, "" + firstBusPort};
        server.tell(jedis -> jedis.sendCommand(Protocol.Command.CLUSTER, meet));
        return server;
    }

    RedisServer addReplicaOf(RedisServer master) {
        RedisServer replica = addServer(0);
        String id = master.ask(Jedis::clusterMyId);

        Eventually.holds(() -> assertThat(replica.ask(Jedis::clusterNodes)).contains(id));
        replica.tell(jedis -> jedis.clusterReplicate(id));
        Eventually.holds(() -> assertThat(replica.<String>ask(jedis -> jedis.info("replication")))
                .contains("master_link_status:up"));
        // A takeover holds only if all nodes know each other, and agree on a different epoch for each master.
        Eventually.holds(() -> {
            List<String> epochs = epochsOfMasters(replica);
            assertThat(epochs).hasSize(3).doesNotHaveDuplicates();
            assertThat(servers).allSatisfy(server -> {
                assertThat(server.ask(Jedis::clusterInfo)).contains("cluster_state:ok", "cluster_slots_ok:" + SLOTS);
                assertThat(server.ask(Jedis::clusterNodes)).contains("slave");
                assertThat(epochsOfMasters(server)).isEqualTo(epochs);
            });
        });
        return replica;
    }

    private static List<String> epochsOfMasters(RedisServer asked) {
        return asked.ask(Jedis::clusterNodes)
                .lines()
                .filter(line -> line.contains("master"))
                .sorted()
                .map(line -> line.split(" ", -1)[6])
                .toList();
    }

    /** Returns keys whose slots under that policy pass a test. */
    static List<Key> keysWhere(String policy, IntPredicate slot, int count) {
        KeyLayout layout = new KeyLayout("shop", null);
        return IntStream.iterate(0, i -> i + 1)
                .mapToObj(i -> new Key("user", "u" + i))
                .filter(key ->
                        slot.test(KeyLayout.slotOf(layout.state(policy, key).shard())))
                .limit(count)
                .toList();
    }

    /** Returns keys whose slots the master with that index was given at the start. */
    static List<Key> keysOn(int master, String policy, int count) {
        return keysWhere(policy, slot -> slot >= master * SLOTS / 3 && slot < (master + 1) * SLOTS / 3, count);
    }

    RedisClusterConfiguration configuration() {
        return new RedisClusterConfiguration(servers.stream()
                .map(server -> RedisServer.HOST + ":" + server.port)
                .toList());
    }

    @Override
    public void close() {
        servers.forEach(RedisServer::close);
    }
}
