package io.github.ratelimit.internal.redis;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.store.shared.FleetContract;
import io.github.ratelimit.internal.store.shared.StoreOptions;
import io.github.ratelimit.testing.TestStore;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

class RedisFleetTest extends FleetContract {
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
    protected TestStore startNode(RateLimitClock clock, StoreOptions options) {
        return nodes.start(clock, options);
    }

    @Override
    protected void breakServer() {
        redis.tell(jedis -> jedis.configSet("maxmemory", "1"));
    }

    @Override
    protected void mendServer() {
        redis.tell(jedis -> jedis.configSet("maxmemory", "0"));
    }
}
