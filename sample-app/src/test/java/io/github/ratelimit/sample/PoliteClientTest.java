package io.github.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.client.RateLimitInterceptor;
import io.github.ratelimit.test.AutoConfigureRateLimit;
import io.github.ratelimit.test.TestRateLimitClock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClient;

/** The interceptor against the running shop, with both on one clock. */
@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT)
@AutoConfigureRateLimit
class PoliteClientTest {

    @Autowired
    TestRateLimitClock clock;

    @Autowired
    RateLimiter limiter;

    private final List<Integer> statuses = new CopyOnWriteArrayList<>();
    private RestClient client;

    @BeforeEach
    void connect(@Value("${local.server.port}") int port) {
        client = RestClient.builder()
                .baseUrl("http://127.0.0.1:" + port)
                .requestInterceptor(RateLimitInterceptor.builder()
                        .maxWait(Duration.ofMinutes(2))
                        .clock(clock)
                        .build())
                .requestInterceptor((request, body, execution) -> {
                    ClientHttpResponse response = execution.execute(request, body);
                    statuses.add(response.getStatusCode().value());
                    return response;
                })
                .build();
    }

    private String hello() {
        return client.get().uri("/api/hello").retrieve().body(String.class);
    }

    private void helloAfter(Duration wait) throws InterruptedException {
        CompletableFuture<String> held = CompletableFuture.supplyAsync(this::hello);
        clock.awaitWaiters(1);
        clock.advance(wait);
        assertThat(held).succeedsWithin(Duration.ofSeconds(20)).isEqualTo("Hello!\n");
    }

    @Test
    void theSixthCallWaitsAndIsNeverRefused() throws InterruptedException {
        for (int call = 0; call < 5; call++) {
            hello();
        }

        helloAfter(Duration.ofMinutes(1));

        assertThat(statuses).hasSize(6).containsOnly(200);
    }

    @Test
    void aCallThatOthersLeftNoRoomForIsRepeated() throws InterruptedException {
        limiter.tryAcquire("hello", "127.0.0.1", 5);

        helloAfter(Duration.ofSeconds(61));

        assertThat(statuses).containsExactly(429, 200);
    }

    @Test
    void anHourLongBlockComesBackAtOnceWithItsBody() {
        limiter.block("hello", "127.0.0.1", Duration.ofHours(1));

        assertThatThrownBy(this::hello)
                .isInstanceOf(HttpClientErrorException.TooManyRequests.class)
                .hasMessageContaining("violated-policies");
        assertThat(statuses).containsExactly(429);
    }
}
