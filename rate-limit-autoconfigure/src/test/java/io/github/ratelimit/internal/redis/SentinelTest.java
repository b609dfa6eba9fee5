package io.github.ratelimit.internal.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.OnStoreFailure;
import io.github.ratelimit.internal.policy.Quota;
import io.github.ratelimit.internal.store.StoreContract;
import io.github.ratelimit.testing.Eventually;
import io.github.ratelimit.testing.ManualClock;
import io.github.ratelimit.testing.TestAllowance;
import io.github.ratelimit.testing.TestStore;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;

class SentinelTest {

    private static final Key KEY = new Key("ip", "203.0.113.9");

    private static final List<Limit> MONTHLY = List.of(StoreContract.quota(1_000_000_000, Quota.Unit.MONTH));

    private final RedisServer master = new RedisServer("repl-diskless-sync-delay 0");
    private final RedisServer replica = new RedisServer("replicaof " + RedisServer.HOST + " " + master.port);
    private RedisServer sentinel;
    private Nodes nodes;

    private TestStore start(Driver driver, Duration timeout) {
        Eventually.holds(() -> assertThat(replica.<String>ask(jedis -> jedis.info("replication")))
                .contains("master_link_status:up"));
        sentinel = RedisServer.sentinelOf(master);
        Eventually.holds(() -> assertThat(sentinel.<String>ask(
                        jedis -> jedis.sentinelReplicas("main").toString()))
                .contains("master-link-status=ok"));
        // One of the two Sentinels is not there.
        nodes = new Nodes(
                driver,
                new RedisSentinelConfiguration(
                        "main",
                        Set.of(
                                RedisServer.HOST + ":" + sentinel.port,
                                RedisServer.HOST + ":" + RedisServer.freePort())));
        return Nodes.awaitUp(nodes.start(new ManualClock(), timeout));
    }

    @AfterEach
    void stop() throws Exception {
        master.close();
        nodes.close();
        sentinel.close();
        replica.close();
    }

    /** A frozen master is the hard case: its connections stay open, so no client notices by itself. */
    @ParameterizedTest
    @EnumSource
    void aFailoverFailsNoRequestAndKeepsWhatWasReplicated(Driver driver) {
        TestStore store = start(driver, Nodes.BRIEF);
        TestAllowance allowance = store.open("p", MONTHLY);
        allowance.reserve(KEY, 5, 0);
        Eventually.holds(() -> assertThat(replica.states()).hasSize(1));

        master.freeze();
        assertThat(Nodes.passed(allowance, KEY, 10)).isEqualTo(10);
        assertThat(store.isUp()).isFalse();
        Nodes.awaitUp(store);
        assertThat(replica.<String>ask(jedis -> jedis.info("replication"))).contains("role:master");
        assertThat(Nodes.used(allowance, KEY)).isEqualTo(15);
    }

    @ParameterizedTest
    @EnumSource
    void aPlannedFailoverMovesTheWritesWhileTheOldMasterStillTakesThem(Driver driver) {
        TestAllowance allowance = start(driver, Nodes.PATIENT).open("p", MONTHLY, OnStoreFailure.DENY);
        try (Load load = new Load(4, allowance, List.of(KEY))) {

            Eventually.holds(() -> assertThat(replica.states()).hasSize(1));

            sentinel.tell(jedis -> jedis.sentinelFailover("main"));
            Eventually.holds(() -> assertThat(replica.log()).contains("MASTER MODE enabled"));
            // A replica is sent a script's writes, and not the script.
            Eventually.holds(() -> assertThat(replica.scriptCalls()).isGreaterThan(100));
            assertThat(master.<String>ask(jedis -> jedis.info("replication"))).contains("role:master");
            long servedAtSwitch = load.served();
            load.awaitMore(2_000);
            load.stop();
            assertThat(load.refused).hasValue(0);
            assertThat(load.served() - Nodes.used(allowance, KEY)).as("lost").isBetween(0L, servedAtSwitch);
        }
        assertThat(nodes.outages).hasValue(0);
    }
}
