package io.github.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.test.AutoConfigureRateLimit;
import io.github.ratelimit.test.TestRateLimitClock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.context.annotation.Import;
import org.springframework.test.web.servlet.assertj.MockMvcTester;

@WebMvcTest(ShopController.class)
@Import({Catalog.class, Wholesaler.class})
@AutoConfigureRateLimit
class ShopControllerTest {

    @Autowired
    MockMvcTester mvc;

    @Autowired
    TestRateLimitClock clock;

    private void pass(int requests, String path) {
        for (int i = 0; i < requests; i++) {
            assertThat(mvc.get().uri(path)).hasStatusOk();
        }
    }

    @Test
    void theEleventhSearchIsRefusedUntilAMinuteHasPassed() {
        pass(10, "/api/search");
        assertThat(mvc.get().uri("/api/search")).hasStatus(429).hasHeader("Retry-After", "60");

        clock.advance(Duration.ofMinutes(1));

        pass(1, "/api/search");
    }

    @Test
    void greetingsHaveALimitOfTheirOwn() {
        pass(5, "/api/hello");
        assertThat(mvc.get().uri("/api/hello")).hasStatus(429);

        pass(10, "/api/search");
    }

    @Test
    void theThirdCallToTheWholesalerWaitsForItsTurn() throws InterruptedException {
        pass(2, "/api/books/1/stock");
        CompletableFuture<Void> third = CompletableFuture.runAsync(() -> pass(1, "/api/books/1/stock"));

        clock.awaitWaiters(1);
        clock.advance(Duration.ofSeconds(1));

        assertThat(third).succeedsWithin(Duration.ofSeconds(20));
    }
}
