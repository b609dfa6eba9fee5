package io.github.ratelimit.compatibility.http;

import io.github.ratelimit.testing.database.PlainRedis;
import org.junit.jupiter.api.AutoClose;

class NettyRedisTest extends WebFluxContract {
    @AutoClose
    static final PlainRedis REDIS = new PlainRedis();

    @Override
    String store() {
        return "rate-limit.store=redis\nspring.data.redis.host=127.0.0.1\nspring.data.redis.port=" + REDIS.port();
    }
}
