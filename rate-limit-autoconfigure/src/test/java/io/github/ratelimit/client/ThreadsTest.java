package io.github.ratelimit.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.testing.Eventually;
import io.github.ratelimit.testing.ManualClock;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.http.client.ClientHttpResponse;

/** Several threads on one interceptor, with each response under the test's control. */
class ThreadsTest {

    private final ManualClock clock = new ManualClock();
    private final RateLimitInterceptor interceptor =
            RateLimitInterceptor.builder().clock(clock).maxAttempts(1).build();
    private final List<Call> calls = new ArrayList<>();
    private final List<Call> sent = new CopyOnWriteArrayList<>();

    private final class Call {

        final CompletableFuture<ClientHttpResponse> response = new CompletableFuture<>();
        final CompletableFuture<Object> outcome = new CompletableFuture<>();
        final Thread thread = new Thread(this::run);

        private void run() {
            try {
                outcome.complete(interceptor.intercept(
                        Script.request("GET", "https://api.example"), new byte[0], (request, body) -> {
                            sent.add(this);
                            if (response.join() == null) {
                                throw new IOException("reset");
                            }
                            return response.join();
                        }));
            } catch (IOException e) {
                outcome.complete(e);
            }
        }

        void answer(String... headers) {
            end(new Script.Answer(200, headers));
        }

        void end(ClientHttpResponse with) {
            response.complete(with);
            Eventually.holds(() -> assertThat(outcome).isDone());
        }
    }

    /** Returns once the call is either sent or held. */
    private Call start() {
        Call call = new Call();
        calls.add(call);
        call.thread.start();
        Eventually.holds(() -> assertThat(sent.contains(call) || isHeld(call)).isTrue());
        return call;
    }

    private boolean isHeld(Call call) {
        return !sent.contains(call)
                && (call.thread.getState() == Thread.State.TIMED_WAITING
                        || !clock.waits().isEmpty());
    }

    private void assertSent(int count) {
        Eventually.holds(() -> {
            assertThat(sent).hasSize(count);
            assertThat(calls).allMatch(call -> sent.contains(call) || call.outcome.isDone() || isHeld(call));
        });
        assertThat(sent).hasSize(count);
    }

    private static String left(int remaining) {
        return "RateLimit: \"api\";r=" + remaining + ";t=10";
    }

    @AfterEach
    void endAll() {
        calls.forEach(call -> {
            call.thread.interrupt();
            call.answer();
        });
    }

    @Test
    void nobodyIsHeldBeforeAServerHasNamedALimit() {
        start();
        start();
        start();

        assertSent(3);
    }

    @Test
    void callsInFlightCountAgainstWhatIsLeft() {
        start().answer(left(2));
        Call first = start();
        start();
        start();
        assertSent(3);

        first.answer(left(5));

        assertSent(4);
    }

    @Test
    void aResponseThatWasOvertakenDoesNotRaiseWhatIsLeft() {
        Call early = start();
        start().answer(left(0));
        early.answer(left(1));

        start();

        assertThat(clock.waits()).containsExactly(Duration.ofSeconds(10));
    }

    @Test
    void afterAResetAScoutGoesAndTheRestFollowInOrder() {
        start().answer(left(1));
        Call last = start();
        List<Call> held = List.of(start(), start(), start(), start());
        last.answer(left(0));
        clock.awaitWaiters(1);

        clock.advanceSeconds(10);
        assertSent(3);
        held.get(0).answer(left(2));

        assertSent(5);
        assertThat(sent.subList(2, 5)).containsExactlyInAnyOrderElementsOf(held.subList(0, 3));
    }

    @Test
    void aSlowScoutHoldsTheOthersForOneSecondOnly() {
        start().answer(left(0));
        clock.advanceSeconds(10);
        start();
        start();
        assertSent(2);

        clock.advanceSeconds(1);

        assertSent(3);
    }

    @Test
    void aCallThatFailsGivesUpItsPlace() {
        start().answer(left(1));
        Call failing = start();
        start();
        assertSent(2);

        failing.end(null);

        assertSent(3);
    }

    @Test
    void aLimitThatIsNoLongerNamedIsForgottenAfterItsReset() {
        start().answer(left(1));
        clock.advanceSeconds(10);
        start().answer();

        start();
        start();

        assertSent(4);
    }

    @Test
    void aConcurrencyCapIsKeptHoweverLongCallsTake() {
        String[] cap = {"RateLimit-Policy: \"api\";q=2;qu=\"concurrent-requests\"", "RateLimit: \"api\";a=1;r=1"};
        start().answer(cap);
        Call first = start();
        start();
        clock.advanceSeconds(30);
        start();
        assertSent(3);

        first.answer(cap);

        assertSent(4);
    }

    @Test
    void anInterruptEndsTheWaitOfTheFirstInLineAndOfThoseBehind() {
        start().answer(left(1));
        Call last = start();
        Call first = start();
        Call second = start();
        Call third = start();

        for (Call call : List.of(second, first)) {
            call.thread.interrupt();
            assertThat(call.outcome).succeedsWithin(Duration.ofSeconds(30)).isInstanceOf(InterruptedIOException.class);
        }
        last.answer(left(1));

        assertSent(3);
        assertThat(sent).endsWith(third);
    }
}
