package io.github.ratelimit.overload;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.policy.BreakerSettings;
import io.github.ratelimit.policy.Micros;
import io.github.ratelimit.policy.Names;
import io.github.ratelimit.policy.Shares;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import java.time.Duration;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.concurrent.TimeUnit;

/** One policy's circuit breaker. This is the only class that needs Resilience4j. */
public final class Breaker {

    private static final int TRIAL_CALLS = 3;

    private final CircuitBreaker circuit;
    private final RateLimitClock clock;
    private volatile long openUntil;

    Breaker(String policy, BreakerSettings settings, RateLimitClock clock) {
        int calls = requireNonNullElse(settings.minimumCalls(), 20);
        Duration openFor = requireNonNullElse(settings.openFor(), Duration.ofSeconds(30));
        InstantSource time = () -> Micros.toInstant(Micros.now(clock));
        this.clock = clock;
        this.circuit = CircuitBreaker.of(
                policy,
                CircuitBreakerConfig.custom()
                        .failureRateThreshold((float) (100
                                * Shares.positive("failure-rate", requireNonNullElse(settings.failureRate(), "50%"))))
                        .slidingWindowSize(calls)
                        .minimumNumberOfCalls(calls)
                        .permittedNumberOfCallsInHalfOpenState(Math.min(calls, TRIAL_CALLS))
                        .waitDurationInOpenState(openFor)
                        .clock(time.withZone(ZoneOffset.UTC))
                        .build());
        circuit.getEventPublisher().onStateTransition(event -> {
            if (event.getStateTransition().getToState() == CircuitBreaker.State.OPEN) {
                openUntil = Micros.now(clock) + Micros.of(openFor);
            }
            System.getLogger(Breaker.class.getName())
                    .log(
                            System.Logger.Level.WARNING,
                            "The circuit of policy '" + policy + "' is now "
                                    + Names.dashed(event.getStateTransition()
                                            .getToState()
                                            .name()) + ".");
        });
    }

    boolean tryEnter() {
        return circuit.tryAcquirePermission();
    }

    /** Records how a call ended. What a caller can bring about by itself is neither a failure nor a success. */
    void leave(int status) {
        if (status < 400) {
            circuit.onSuccess(0, TimeUnit.SECONDS);
        } else if (status < 500 || status == 501 || status == 505) {
            circuit.releasePermission();
        } else {
            circuit.onError(0, TimeUnit.SECONDS, new IllegalStateException("The response had status " + status));
        }
    }

    long untilTrial() {
        return Math.max(0, openUntil - Micros.now(clock));
    }

    public boolean isClosed() {
        return circuit.getState() == CircuitBreaker.State.CLOSED;
    }
}
