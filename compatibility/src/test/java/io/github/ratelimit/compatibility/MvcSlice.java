package io.github.ratelimit.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;

import io.github.ratelimit.RateLimited;
import io.github.ratelimit.test.AutoConfigureRateLimit;
import io.github.ratelimit.test.TestRateLimitClock;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.RepeatedTest;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.http.HttpHeaders;
import org.springframework.test.context.ContextConfiguration;
import org.springframework.test.context.TestPropertySource;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The tests of a {@code @WebMvcTest} slice. That annotation moved, so each major version has a subclass. */
@AutoConfigureRateLimit
@ContextConfiguration(classes = MvcSlice.Handlers.class)
@TestPropertySource(
        properties = {
            "rate-limit.store=redis",
            "rate-limit.policies.api.paths=/api/**",
            "rate-limit.policies.api.quota=1/day",
            "spring.security.user.password=secret"
        })
abstract class MvcSlice {

    @RestController
    static class Handlers {

        @RateLimited("1/minute")
        @GetMapping("/search")
        void search() {}

        @GetMapping("/api/books")
        void books() {}
    }

    @Autowired
    MockMvc mvc;

    @Autowired
    TestRateLimitClock clock;

    private int status(String path) throws Exception {
        String basic = "Basic " + HttpHeaders.encodeBasicAuth("user", "secret", StandardCharsets.UTF_8);
        return mvc.perform(get(path).header(HttpHeaders.AUTHORIZATION, basic))
                .andReturn()
                .getResponse()
                .getStatus();
    }

    @RepeatedTest(2)
    void limitsApplyAndTheNextTestStartsFresh() throws Exception {
        assertThat(List.of(status("/search"), status("/search"), status("/api/books"), status("/api/books")))
                .containsExactly(200, 429, 200, 429);

        clock.advance(Duration.ofMinutes(1));

        assertThat(List.of(status("/search"), status("/api/books"))).containsExactly(200, 429);
    }
}
