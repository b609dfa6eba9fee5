package io.github.ratelimit.client;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.testing.ManualClock;
import io.github.ratelimit.testing.TestApp;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.http.HttpStatusCode;
import org.springframework.mock.http.client.MockClientHttpResponse;

@ParameterizedClass
@EnumSource(Script.Client.class)
class RetryTest {

    private final Script.Client client;
    private final Script server;

    RetryTest(Script.Client client) {
        this.client = client;
        this.server = new Script(client);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "429 | 3 | 3000",
                "503 | 3 | 3000",
                "429 | 0 | 0",
                "429 | 1.5 | 1500",
                "429 | 40 | 40000",
                "429 | Fri, 01 Jan 2027 00:00:07 GMT | 7000",
                "429 | Friday, 01-Jan-27 00:00:07 GMT | 7000",
                "429 | Thu, 31 Dec 2026 23:00:00 GMT | 0"
            })
    void waitsForRetryAfterAndALittleLonger(int status, String retryAfter, long millis) throws IOException {
        assertThat(server.answer(1, status, "Retry-After: " + retryAfter).get()).isEqualTo(200);

        assertThat(server.waited())
                .isGreaterThan(ofMillis(millis))
                .isLessThanOrEqualTo(ofMillis(millis + Math.max(100, Math.min(millis / 10, 1000))));
    }

    @ParameterizedTest
    @ValueSource(strings = {"Thu, 31 Dec 2026 20:00:0", "Fri, 01 Jan 2027 05:00:0"})
    void aDateCountsFromTheServersClockWhereOursDiffers(String time) throws IOException {
        server.answer(1, 429, "Date: " + time + "0 GMT", "Retry-After: " + time + "4 GMT")
                .get();

        assertThat(server.waited()).isBetween(ofSeconds(4), ofMillis(4400));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "soon", "-5", "NaN", "1e3", "0x10", "3 seconds", "@", "Fri, 99 Jan 2027 00:00:07 GMT"})
    void anUnusableRetryAfterMeansBackoff(String retryAfter) throws IOException {
        assertThat(server.answer(1, 429, "Retry-After: " + retryAfter).get()).isEqualTo(200);

        assertThat(server.waited()).isPositive().isLessThanOrEqualTo(ofMillis(500));
    }

    @Test
    void backoffIsSpreadOverARangeThatDoublesUpToTheCap() throws IOException {
        List<List<Duration>> runs = new ArrayList<>();
        for (int run = 0; run < 200; run++) {
            Script refusing = new Script(client).answer(9, 503);
            refusing.builder.maxAttempts(9).maxWait(Duration.ofHours(1));
            refusing.filterBuilder.maxAttempts(9).maxWait(Duration.ofHours(1));
            refusing.get();
            runs.add(refusing.waits);
        }

        long[] ceilings = {500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000};
        for (int i = 0; i < ceilings.length; i++) {
            int attempt = i;
            Duration ceiling = ofMillis(ceilings[i]);
            assertThat(runs.stream().map(waits -> waits.get(attempt)))
                    .allMatch(wait -> wait.compareTo(ceiling) <= 0)
                    .anyMatch(wait -> wait.compareTo(ceiling.dividedBy(5)) < 0)
                    .anyMatch(wait -> wait.compareTo(ceiling.minus(ceiling.dividedBy(5))) > 0);
        }
    }

    @Test
    void theFifthRefusalIsReturnedOpenAndTheOthersAreClosed() throws IOException {
        assertThat(server.answer(9, 429, "Retry-After: 1").get()).isEqualTo(429);

        assertThat(server.given).extracting(answer -> answer.closed).containsExactly(true, true, true, true, false);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Retry-After: 61",
                "Retry-After: 99999999999999999999999999",
                "Retry-After: Fri, 31 Dec 9999 23:59:59 GMT",
                "RateLimit: \"month\";r=0;t=86400"
            })
    void aWaitPastTheBudgetReturnsTheResponseAtOnce(String header) throws IOException {
        assertThat(server.answer(1, 429, header).get()).isEqualTo(429);

        assertThat(server.waits).isEmpty();
        assertThat(server.given).extracting(answer -> answer.closed).containsExactly(false);
    }

    @Test
    void jitterDoesNotSpoilAWaitThatJustFits() throws IOException {
        assertThat(server.answer(1, 429, "Retry-After: 60").get()).isEqualTo(200);
        assertThat(server.waited()).isEqualTo(ofSeconds(60));
    }

    @Test
    void oneBudgetCoversPacingAndEveryRetry() throws IOException {
        server.answer(1, 200, "RateLimit: \"api\";r=0;t=20").get();

        assertThat(server.answer(5, 429, "Retry-After: 25").get()).isEqualTo(429);
        assertThat(server.waited()).isBetween(ofSeconds(45), ofSeconds(46));
    }

    @Test
    void retryAfterComesBeforeALimitsOwnReset() throws IOException {
        server.answer(1, 429, "Retry-After: 2", "X-RateLimit-Remaining: 0", "X-RateLimit-Reset: 50")
                .get();

        assertThat(server.waited()).isBetween(ofSeconds(2), ofMillis(2200));
    }

    @ParameterizedTest
    @CsvSource({
        "GET, '', 200",
        "HEAD, '', 200",
        "OPTIONS, '', 200",
        "PUT, '', 200",
        "DELETE, '', 200",
        "POST, '', 429",
        "PATCH, '', 429",
        "LOCK, '', 429",
        "POST, order-7, 200",
        "PATCH, order-7, 200"
    })
    void onlyWhatIsSafeToRepeatIsRepeated(String method, String key, int status) throws IOException {
        server.answer(1, 429, "Retry-After: 1");

        assertThat(server.send(Script.request(method, "https://api.example", "idempotency-key: " + key)))
                .isEqualTo(status);
    }

    @ParameterizedTest
    @ValueSource(ints = {202, 301, 403, 500, 502, 599})
    void otherStatusesPassUntouchedAndHoldNobody(int status) throws IOException {
        assertThat(server.answer(1, status, "Retry-After: 5").get()).isEqualTo(status);
        server.get();

        assertThat(server.waits).isEmpty();
    }

    @Test
    void anInterruptEndsTheWaitAndTheRefusalIsAlreadyClosed() throws Exception {
        ManualClock clock = new ManualClock();
        RateLimitInterceptor interceptor =
                RateLimitInterceptor.builder().clock(clock).build();
        Script.Answer refusal = new Script.Answer(429, "Retry-After: 30");
        FutureTask<Boolean> call = new FutureTask<>(() -> {
            assertThatThrownBy(() -> interceptor.intercept(
                            Script.request("GET", "https://api.example"), new byte[0], (request, body) -> refusal))
                    .isInstanceOf(InterruptedIOException.class);
            return Thread.interrupted();
        });
        Thread caller = new Thread(call);
        caller.start();
        clock.awaitWaiters(1);
        assertThat(refusal.closed).isTrue();

        caller.interrupt();

        assertThat(call.get(30, TimeUnit.SECONDS)).as("still interrupted").isTrue();
    }

    @Test
    void aResponseWhoseStatusCannotBeReadIsClosed() {
        AtomicBoolean closed = new AtomicBoolean();
        MockClientHttpResponse broken = new MockClientHttpResponse() {
            @Override
            public HttpStatusCode getStatusCode() {
                return HttpStatusCode.valueOf(42);
            }

            @Override
            public void close() {
                closed.set(true);
            }
        };

        assertThatThrownBy(() -> RateLimitInterceptor.withDefaults()
                        .intercept(
                                Script.request("GET", "https://api.example"), new byte[0], (request, body) -> broken))
                .hasMessageContaining("42");
        assertThat(closed).isTrue();
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void oneWarningNamesWhatOfAPolicyDoesNotApply(CapturedOutput log) throws IOException {
        try (TestApp app =
                TestApp.withoutWeb("rate-limit.policies.vendor: { limit: 9/hour, concurrency: 1, count: 2xx }")) {
            server.builder.policy(app.limiter(), "vendor");
            server.filterBuilder.policy(app.limiter(), "vendor");

            assertThat(server.answer(2, 503).get()).isEqualTo(200);

            assertThat(log.getAll())
                    .containsOnlyOnce(
                            "The policy 'vendor' paces outgoing calls, which ignore its 'concurrency' and 'count'");
        }
    }

    @Test
    void eachAttemptTakesAPermitOfTheNamedPolicyForItsHost() throws IOException {
        try (TestApp app = TestApp.withoutWeb("rate-limit.policies.vendor.limit: 3/hour")) {
            server.builder.policy(app.limiter(), "vendor");
            server.filterBuilder.policy(app.limiter(), "vendor");

            assertThat(server.answer(2, 503).get()).isEqualTo(200);

            assertThat(app.used("vendor", "api.example")).containsExactly(3L);
            assertThatThrownBy(server::get).isInstanceOf(RateLimitExceededException.class);
            assertThat(server.given).hasSize(3);
            assertThat(server.send(Script.request("GET", "https://other.example")))
                    .isEqualTo(200);
        }
    }

    @Test
    void theBuilderNamesWhatCannotWork() {
        RateLimitInterceptor.Builder builder = RateLimitInterceptor.builder();

        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder.maxAttempts(0))
                .withMessageContaining("maxAttempts");
        for (Duration wait : List.of(ofSeconds(-1), ofSeconds(Long.MAX_VALUE))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> builder.maxWait(wait))
                    .withMessageContaining("maxWait");
        }
        for (Duration base : List.of(Duration.ZERO, ofSeconds(2))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> builder.backoff(base, ofSeconds(1)))
                    .withMessageContaining("backoff");
        }
    }
}
