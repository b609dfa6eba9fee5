package io.github.ratelimit.internal.redis;

import static io.github.ratelimit.internal.policy.Algorithm.SLIDING_LOG;
import static io.github.ratelimit.internal.redis.Nodes.passed;
import static io.github.ratelimit.internal.store.StoreContract.limit;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.OnStoreFailure;
import io.github.ratelimit.internal.store.shared.StoreLog;
import io.github.ratelimit.testing.Eventually;
import io.github.ratelimit.testing.ManualClock;
import io.github.ratelimit.testing.TestStore;
import java.util.List;
import java.util.logging.Level;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import redis.clients.jedis.Protocol;

class EvictionTest {

    private final StoreLog log = new StoreLog(Level.INFO);

    @AfterEach
    void stopListening() {
        log.close();
    }

    /** The server is asked about eviction before it is asked for a decision on the same connection. */
    private static void decideOnANewConnection(RedisServer redis, TestStore store) {
        redis.tell(jedis -> jedis.sendCommand(Protocol.Command.CLIENT, "KILL", "TYPE", "normal"));
        assertThat(passed(store.open("p", List.of(limit(SLIDING_LOG, "100/hour")), OnStoreFailure.DENY), Key.GLOBAL, 2))
                .isEqualTo(2);
    }

    @ParameterizedTest
    @EnumSource
    void aRedisThatMayEvictIsNamedOnce(Driver driver) throws Exception {
        try (RedisServer redis = new RedisServer("maxmemory-policy volatile-lru");
                Nodes nodes = new Nodes(driver, redis.port)) {
            TestStore store = nodes.start(new ManualClock());
            redis.tell(jedis -> jedis.sendCommand(
                    Protocol.Command.CONFIG, "SET", "maxmemory", "1gb", "maxmemory-policy", "noeviction"));
            decideOnANewConnection(redis, store);
            assertThat(log.lines).isEmpty();

            redis.tell(jedis -> jedis.configSet("maxmemory-policy", "volatile-lru"));
            decideOnANewConnection(redis, store);
            decideOnANewConnection(redis, store);
            Eventually.holds(() -> assertThat(log.lines)
                    .singleElement()
                    .asString()
                    .contains("Redis may evict", "volatile-lru", "noeviction"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void theDocumentedAclWorksWithoutInfo(Driver driver) throws Exception {
        try (RedisServer redis = new RedisServer(
                "maxmemory 1gb",
                "maxmemory-policy allkeys-lru",
                "user limiter on >pass ~ratelimit:* +@connection +eval +evalsha +mget +set +time")) {
            RedisStandaloneConfiguration restricted = new RedisStandaloneConfiguration(RedisServer.HOST, redis.port);
            restricted.setUsername("limiter");
            restricted.setPassword("pass");
            restricted.setDatabase(2);
            try (Nodes nodes = new Nodes(driver, restricted)) {
                decideOnANewConnection(redis, nodes.start(new ManualClock()));
                assertThat(redis.<String>ask(jedis -> jedis.info("keyspace"))).contains("db2:");
                assertThat(log.lines).isEmpty();
            }
        }
    }
}
