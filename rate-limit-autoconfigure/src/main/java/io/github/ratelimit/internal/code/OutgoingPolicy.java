package io.github.ratelimit.internal.code;

import io.github.ratelimit.Decision;
import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.internal.engine.Reservation;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Policy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A policy that paces an HTTP client. Its calls take permits as code does, so it warns of the settings that need a call's end. */
public final class OutgoingPolicy {

    private static final System.Logger LOG = System.getLogger(OutgoingPolicy.class.getName());

    private final RateLimiter limiter;
    private final String name;
    private final AtomicReference<@Nullable Policy> checked = new AtomicReference<>();

    public OutgoingPolicy(RateLimiter limiter, String name) {
        this.limiter = limiter;
        this.name = name;
    }

    public String name() {
        return name;
    }

    public void acquire(String host, Duration maxWait) throws InterruptedException {
        check(limiter.acquire(name, host, 1, maxWait));
    }

    /** Returns the limiter's own future, so that cancelling it ends the wait. */
    @SuppressWarnings("FutureReturnValueIgnored") // The caller hears of a failure.
    public CompletableFuture<Decision> acquireAsync(String host, Duration maxWait) {
        CompletableFuture<Decision> decision =
                limiter.acquireAsync(name, host, 1, maxWait).toCompletableFuture();
        decision.thenAccept(this::check);
        return decision;
    }

    /** It goes by decisions, as a policy may be defined after its client is built, and may change. */
    @SuppressWarnings("ReferenceEquality") // A change makes a new policy.
    private void check(Decision decision) {
        if (decision instanceof Reservation reservation) {
            Policy policy = reservation.policy();
            if (checked.getAndSet(policy) != policy) {
                warnOfIgnoredSettings(policy);
            }
        }
    }

    private static void warnOfIgnoredSettings(Policy policy) {
        List<String> ignored = new ArrayList<>();
        if (policy.effectiveLimits(null, null).limits().stream().anyMatch(Limit::countsPlaces)) {
            ignored.add("'concurrency'");
        }
        if (policy.count() != null) {
            ignored.add("'count'");
        }
        if (policy.settings().targetLatency() != null) {
            ignored.add("'target-latency'");
        }
        if (policy.settings().circuitBreaker().isOn()) {
            ignored.add("'circuit-breaker'");
        }
        if (!ignored.isEmpty()) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    "The policy '" + policy.name() + "' paces outgoing calls, which ignore its "
                            + String.join(" and ", ignored) + ". Only its rates and quotas apply to them."
                            + " To cap calls in flight, put @RateLimited(concurrency = ...) on the method that makes them.");
        }
    }
}
