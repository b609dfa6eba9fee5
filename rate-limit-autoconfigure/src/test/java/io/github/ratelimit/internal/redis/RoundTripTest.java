package io.github.ratelimit.internal.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.testing.TestApp;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a request over HTTP sends to Redis. */
class RoundTripTest {

    @Test
    void oneCallDecidesAllPoliciesWithTheirWaitsBansAndTheCredentialGuard() throws IOException {
        try (RedisServer redis = new RedisServer();
                LossyProxy proxy = new LossyProxy(redis.port);
                TestApp app = TestApp.onTomcat(
                        """
                        redis-port: %d
                        rate-limit:
                          store: redis
                          redis: { namespace: shop, timeout: 30s }
                          policies:
                            waits: { paths: /open/all, limit: 1000/hour, max-wait: 2s }
                            bans: { paths: /open/all, key: "header:X-Team", quota: 1000/month, ban: { after: 5/hour, duration: 1h } }
                            everyone: { paths: /open/all, key: global, limit: 1000/hour }
                            keyed: { paths: /open/all, key: api-key, limit: 1000/hour }
                        """.formatted(proxy.port()), RedisAppTest.Connection.class, RedisAppTest.Anything.class)) {
            assertThat(app.statuses(20, "/open/all", "X-Team", "red", "X-API-Key", "new"))
                    .containsOnly(200);

            List<String> decisions = proxy.scriptCallsWith(":waits:");
            assertThat(decisions)
                    .hasSize(20)
                    .allSatisfy(call -> assertThat(call).contains(":bans:", ":everyone:", ":keyed:"));
            assertThat(decisions.get(0))
                    .as("the guess at a key that is not proven yet")
                    .contains(":keyed/rejected:");
            assertThat(Stream.of(":bans:", ":everyone:", ":keyed:"))
                    .allSatisfy(
                            policy -> assertThat(proxy.scriptCallsWith(policy)).hasSize(20));
            assertThat(proxy.scriptCallsWith("/strikes:")).isEmpty();
            // The guess, its refund and the proof are for the first requests only, and none of them is waited for.
            assertThat(proxy.scriptCallsWith(":keyed/")).hasSizeLessThan(10);
        }
    }
}
