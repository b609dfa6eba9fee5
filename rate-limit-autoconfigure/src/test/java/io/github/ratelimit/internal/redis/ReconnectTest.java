package io.github.ratelimit.internal.redis;

import static io.github.ratelimit.internal.redis.Nodes.awaitUp;
import static io.github.ratelimit.internal.redis.Nodes.passed;
import static io.github.ratelimit.internal.redis.Nodes.used;
import static io.github.ratelimit.internal.store.StoreContract.quota;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Quota;
import io.github.ratelimit.testing.Eventually;
import io.github.ratelimit.testing.ManualClock;
import io.github.ratelimit.testing.TestAllowance;
import io.github.ratelimit.testing.TestStore;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ReconnectTest {

    private static final Key KEY = new Key("ip", "203.0.113.9");
    private static final List<Limit> MONTHLY = List.of(quota(100, Quota.Unit.MONTH));

    @ParameterizedTest
    @EnumSource
    void attemptsThatHangDoNotDelayTheOneThatSucceeds(Driver driver) throws Exception {
        try (RedisServer redis = new RedisServer();
                LossyProxy proxy = new LossyProxy(redis.port);
                Nodes nodes = new Nodes(driver, proxy.port())) {
            TestStore store = awaitUp(nodes.start(new ManualClock(), Nodes.BRIEF));
            TestAllowance allowance = store.open("p", MONTHLY);
            proxy.goSilent();
            assertThat(passed(allowance, KEY, 5)).isEqualTo(5);
            Eventually.holds(() -> assertThat(proxy.swallowed).hasSizeGreaterThan(3));
            proxy.heal();
            awaitUp(store);

            Socket first = proxy.swallowed.get(0);
            first.setSoTimeout(1);
            assertThatThrownBy(() -> first.getInputStream().readAllBytes())
                    .as("the first attempt still waits")
                    .isInstanceOf(SocketTimeoutException.class);
            assertThat(used(allowance, KEY)).isEqualTo(5);
            assertThat(nodes.outages).hasValue(1);
        }
    }

    @Test
    void aHandshakeThatOutlastsMostAttemptsStillConnects() throws Exception {
        try (RedisServer redis = new RedisServer();
                LossyProxy proxy = new LossyProxy(redis.port);
                Nodes nodes = new Nodes(Driver.LETTUCE, proxy.port())) {
            TestStore store = awaitUp(nodes.start(new ManualClock(), Nodes.BRIEF));
            proxy.handshakeDelay = Duration.ofMillis(2_500);
            proxy.goSilent();
            proxy.heal();
            assertThat(passed(store.open("p", MONTHLY), KEY, 1)).isEqualTo(1);
            assertThat(store.isUp()).isFalse();
            awaitUp(store);
        }
    }
}
