package io.github.ratelimit.internal.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.internal.store.DifferentialContract;
import org.junit.jupiter.api.Test;

/** The Lua script and the counters in Java are one logic written twice. */
class DifferentialTest extends DifferentialContract {

    @Test
    void noDecisionDiffersBetweenTheStores() throws Exception {
        try (RedisServer server = new RedisServer();
                Nodes nodes = new Nodes(Driver.LETTUCE, server.port)) {
            compareWithMemory(nodes.startAlone(clock), 150);
            assertThat(nodes.fallbacks).hasValue(0);
        }
    }
}
