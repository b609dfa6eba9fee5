package io.github.ratelimit.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;

import io.github.ratelimit.Client;
import io.github.ratelimit.ClientResolver;
import io.github.ratelimit.Decision;
import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.RateLimited;
import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.Usage;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ResponseEntity;
import org.springframework.test.context.ContextConfiguration;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.test.context.TestPropertySource;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;

/** A repeated test leaves something behind that would fail its next run. */
@WebMvcTest(
        properties = {
            "rate-limit.store=redis",
            "rate-limit.redis.secret=${ONLY_IN_PRODUCTION}",
            "rate-limit.client-cache=7d",
            "rate-limit.policies.monthly.quota=2/month",
            "rate-limit.policies.fragile.paths=/fragile",
            "rate-limit.policies.fragile.circuit-breaker.minimum-calls=2",
            "rate-limit.policies.strict.limit=1/minute",
            "rate-limit.policies.strict.ban.after=2/minute",
            "rate-limit.policies.strict.ban.duration=300d",
            "rate-limit.policies.partner.paths=/partner",
            "rate-limit.policies.partner.key=api-key",
            "rate-limit.policies.partner.limit=2/minute",
            "rate-limit.policies.partner.plans.pro.limit=50/minute"
        })
@ContextConfiguration(classes = AutoConfigureRateLimitTest.App.class)
@AutoConfigureRateLimit
class AutoConfigureRateLimitTest {

    @TempDir
    static Path directory;

    private static volatile String plan;
    private static Decision unsettled;

    @DynamicPropertySource
    static void quotaFile(DynamicPropertyRegistry properties) {
        properties.add("rate-limit.local.quota-file", () -> directory.resolve("quotas"));
    }

    @RestController
    static class App {

        @Bean
        static RateLimitClock ownClock() {
            return () -> 0;
        }

        @Bean
        static ClientResolver clients() {
            return identity ->
                    "acme".equals(identity.apiKey()) ? Client.named("acme").withPlan(plan) : null;
        }

        @RateLimited("2/minute")
        @GetMapping("/search")
        void search() {}

        @RateLimited(value = "1/second", maxWait = "5s")
        @GetMapping("/report")
        void report() {}

        @GetMapping("/fragile")
        ResponseEntity<Void> fragile() {
            return ResponseEntity.internalServerError().build();
        }

        @GetMapping("/partner")
        ResponseEntity<Void> partner(@RequestHeader("X-API-Key") String key) {
            return ResponseEntity.status(key.equals("good") ? 200 : 401).build();
        }
    }

    @Autowired
    MockMvc mvc;

    @Autowired
    RateLimiter limiter;

    @Autowired
    TestRateLimitClock clock;

    private int status(String path) throws Exception {
        return mvc.perform(get(path)).andReturn().getResponse().getStatus();
    }

    private List<Integer> partnerStatuses(String... keys) throws Exception {
        List<Integer> statuses = new ArrayList<>();
        for (String key : keys) {
            statuses.add(mvc.perform(get("/partner").header("X-API-Key", key))
                    .andReturn()
                    .getResponse()
                    .getStatus());
        }
        return statuses;
    }

    @RepeatedTest(2)
    void anAnnotatedControllerIsLimitedAndTheNextTestStartsFresh() throws Exception {
        assertThat(List.of(status("/search"), status("/search"), status("/search")))
                .containsExactly(200, 200, 429);
        clock.advance(Duration.ofSeconds(59));
        assertThat(status("/search")).isEqualTo(429);
        clock.advance(Duration.ofSeconds(1));
        assertThat(status("/search")).isEqualTo(200);
    }

    @RepeatedTest(2)
    void quotasStartFreshOnTheSameDateAndTouchNoFile() {
        assertThat(clock.instant()).isEqualTo("2029-01-01T00:00:00Z");
        assertThat(limiter.tryAcquire("monthly", "k", 2).allowed()).isTrue();

        assertThat(limiter.usage("monthly", "k"))
                .extracting(Usage::resetsAt)
                .containsExactly(Instant.parse("2029-02-01T00:00:00Z"));
        assertThat(directory).isEmptyDirectory();
        clock.advance(Duration.ofDays(30));
        assertThat(limiter.tryAcquire("monthly", "k").retryAfter()).isEqualTo(Duration.ofDays(1));
    }

    @RepeatedTest(2)
    void bansAndBlocksAreLifted() {
        assertThat(limiter.tryAcquire("strict", "banned").allowed()).isTrue();
        assertThat(limiter.tryAcquire("strict", "blocked").allowed()).isTrue();

        limiter.tryAcquire("strict", "banned");
        limiter.tryAcquire("strict", "banned");
        limiter.block("strict", "blocked", Duration.ofDays(300));

        assertThat(limiter.tryAcquire("strict", "banned").retryAfter()).isEqualTo(Duration.ofDays(300));
    }

    @RepeatedTest(2)
    void acceptedCredentialsAreForgotten() throws Exception {
        assertThat(partnerStatuses("x", "y", "good")).containsExactly(401, 401, 429);

        clock.advance(Duration.ofDays(20));
        assertThat(partnerStatuses("good", "x", "y", "good")).containsExactly(200, 401, 401, 200);
    }

    @RepeatedTest(2)
    void circuitsAreClosed() throws Exception {
        assertThat(List.of(status("/fragile"), status("/fragile"), status("/fragile")))
                .containsExactly(500, 500, 503);
    }

    @RepeatedTest(2)
    void theClientResolverIsAskedAgain(RepetitionInfo run) {
        plan = run.getCurrentRepetition() == 1 ? "pro" : null;

        assertThat(limiter.usage("partner", "acme")).extracting(Usage::limit).containsExactly(plan == null ? 2L : 50L);
    }

    @RepeatedTest(2)
    void aCallFromAnEarlierTestSettlesNothingInThisOne() {
        if (unsettled != null) {
            unsettled.settle(2);
        }
        unsettled = limiter.tryAcquire("monthly", "k");

        assertThat(limiter.usage("monthly", "k")).extracting(Usage::used).containsExactly(1L);
    }

    @Test
    void aCallSettlesWithinItsTest() {
        limiter.tryAcquire("monthly", "k", 2).settle(1);

        assertThat(limiter.usage("monthly", "k")).extracting(Usage::used).containsExactly(1L);
    }

    @Test
    void advanceReleasesAWaitingRequest() throws Exception {
        status("/report");
        FutureTask<Integer> held = new FutureTask<>(() -> status("/report"));
        new Thread(held).start();
        clock.awaitWaiters(1);

        clock.advance(Duration.ofMillis(999));
        clock.awaitWaiters(1);
        clock.advance(Duration.ofMillis(1));

        assertThat(held.get(20, TimeUnit.SECONDS)).isEqualTo(200);
    }

    @Nested
    class WithSetUp {

        @BeforeEach
        void spend() {
            limiter.tryAcquire("monthly", "k");
        }

        @RepeatedTest(2)
        void whatItsOwnSetUpSpentStaysSpent() {
            assertThat(limiter.usage("monthly", "k")).extracting(Usage::used).containsExactly(1L);
        }
    }

    @Nested
    @TestPropertySource(properties = "rate-limit.enabled=false")
    class TurnedOff {

        @Test
        void nothingIsLimited(@Autowired RateLimiter off) {
            assertThat(off.tryAcquire("monthly", "k", 100).allowed()).isTrue();
        }
    }
}
