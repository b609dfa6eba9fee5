package io.github.ratelimit.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.AdditionalAnswers.delegatesTo;
import static org.mockito.ArgumentMatchers.anyList;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;

import io.github.ratelimit.internal.adapter.AsyncWaiter;
import io.github.ratelimit.internal.policy.Algorithm;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.store.Claim;
import io.github.ratelimit.internal.store.Store;
import io.github.ratelimit.testing.Eventually;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PatientAdmissionTest {

    private final AtomicBoolean storeDown = new AtomicBoolean();

    private final TestEngine app = new TestEngine(1, null, store -> {
        Store failing = mock(Store.class, delegatesTo(store));
        doAnswer(call -> {
                    List<Claim> claims = call.getArgument(0);
                    if (!storeDown.get()) {
                        return store.reserve(claims);
                    }
                    claims.forEach(Claim::markStoreDown);
                    return Store.DONE;
                })
                .when(failing)
                .reserve(anyList());
        return failing;
    });

    private CompletableFuture<Refusal> admit(long cost) {
        return new Lease(app.engine, new AsyncWaiter(app.clock), null).admitWhenFree(Caller.NOBODY, () -> {
            PermitRequest usual = app.engine.limiter("p").request();
            return List.of(new PermitRequest(usual.limiter(), usual.key(), usual.values(), cost));
        });
    }

    /** Moves the clock a second at a time until the call is admitted, and returns how far. */
    private int secondsUntil(CompletableFuture<Refusal> admission) {
        for (int seconds = 0; ; seconds++) {
            Eventually.holds(
                    () -> assertThat(admission.isDone() || !app.clock.waits().isEmpty())
                            .isTrue());
            if (admission.isDone()) {
                assertThat(admission.join()).isNull();
                return seconds;
            }
            app.clock.advanceSeconds(1);
        }
    }

    @Test
    void anOutageThatRefusesOthersIsWaitedOut() {
        app.define("p", Map.of("limit", "5/second", "key", "global"));
        storeDown.set(true);
        CompletableFuture<Refusal> admission = admit(1);
        assertThat(admission).isNotDone();

        storeDown.set(false);

        assertThat(secondsUntil(admission)).isEqualTo(1);
        assertThat(app.counted("p", RequestCounts.Result.REFUSED)).isZero();
        assertThat(app.counted("p", RequestCounts.Result.DELAYED)).isEqualTo(1);
    }

    @Test
    void aHigherLimitEndsTheWait() {
        app.define("p", Map.of("limit", "1/hour", "key", "global"));
        admit(1).join();
        CompletableFuture<Refusal> admission = admit(1);

        app.define("p", Map.of("limit", "2/hour", "key", "global"));

        assertThat(secondsUntil(admission)).isEqualTo(1);
    }

    @ParameterizedTest
    @EnumSource(names = {"SLIDING_LOG", "FIXED_WINDOW", "TOKEN_BUCKET"})
    void aCostAboveTheLimitIsPaidInInstalmentsAndCountedOnce(Algorithm algorithm) {
        app.define("p", Map.of("limit", "5/second", "key", "global", "algorithm", algorithm));

        assertThat(secondsUntil(admit(25))).isEqualTo(4);
        assertThat(app.used("p", "")).containsExactly(5L);
        assertThat(app.counted("p", RequestCounts.Result.DELAYED)).isEqualTo(1);
    }

    @Test
    void aNegativeCostPaysThePolicysOwn() {
        app.define("p", Map.of("limit", "5/second", "key", "global"));

        assertThat(secondsUntil(admit(Long.MAX_VALUE))).isZero();
        assertThat(app.used("p", "")).containsExactly(1L);
    }
}
