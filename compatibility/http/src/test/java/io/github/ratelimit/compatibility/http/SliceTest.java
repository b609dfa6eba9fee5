package io.github.ratelimit.compatibility.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.test.AutoConfigureRateLimit;
import io.github.ratelimit.test.TestRateLimitClock;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.RepeatedTest;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webflux.test.autoconfigure.WebFluxTest;
import org.springframework.test.context.ContextConfiguration;
import org.springframework.test.web.reactive.server.WebTestClient;

@WebFluxTest(
        controllers = Shop.OwnHandler.class,
        properties = {
            "rate-limit.store=redis",
            "rate-limit.policies.api.paths=/api/**",
            "rate-limit.policies.api.limit=1/minute"
        })
@ContextConfiguration(classes = Shop.OwnHandler.class)
@AutoConfigureRateLimit
class SliceTest {

    @Autowired
    WebTestClient client;

    @Autowired
    TestRateLimitClock clock;

    private List<Integer> twice(String path) {
        return Stream.of(1, 2)
                .map(time -> client.get()
                        .uri(path)
                        .exchange()
                        .returnResult(String.class)
                        .getStatus()
                        .value())
                .toList();
    }

    @RepeatedTest(2)
    void eachTestStartsAfreshInMemoryOnAClockThatItMoves() {
        assertThat(twice("/own/plain")).containsExactly(200, 429);
        assertThat(twice("/own/mono")).containsExactly(200, 429);
        assertThat(twice("/api/none")).containsExactly(404, 429);
        clock.advance(Duration.ofMinutes(1));
        assertThat(twice("/own/plain")).containsExactly(200, 429);
    }
}
