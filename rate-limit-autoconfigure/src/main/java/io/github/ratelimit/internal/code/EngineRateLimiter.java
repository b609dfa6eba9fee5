package io.github.ratelimit.internal.code;

import static io.github.ratelimit.internal.adapter.BlockingWaiter.await;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.Decision;
import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.Usage;
import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.adapter.AsyncWaiter;
import io.github.ratelimit.internal.adapter.BlockingWaiter;
import io.github.ratelimit.internal.adapter.RefusedException;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.engine.KeyControls;
import io.github.ratelimit.internal.engine.KeyNames;
import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.engine.Limiter;
import io.github.ratelimit.internal.engine.Reservation;
import io.github.ratelimit.internal.policy.Micros;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** The API for code. */
public final class EngineRateLimiter implements RateLimiter {

    private final Engine engine;
    private final ActiveRequest.Finder requests;
    private final BlockingWaiter blocking;

    public EngineRateLimiter(Engine engine, ActiveRequest.Finder requests) {
        this.engine = engine;
        this.requests = requests;
        this.blocking = new BlockingWaiter(engine.clock(), false);
    }

    public Engine engine() {
        return engine;
    }

    public ActiveRequest.Finder requests() {
        return requests;
    }

    @Override
    public Decision tryAcquire(String policy, String key) {
        Limiter limiter = engine.limiter(policy);
        return tryAcquire(limiter, key, limiter.policy().cost());
    }

    @Override
    public Decision tryAcquire(String policy, String key, long cost) {
        Reservation.checkCost(cost);
        return tryAcquire(engine.limiter(policy), key, cost);
    }

    private Decision tryAcquire(Limiter limiter, String key, long cost) {
        if (!limiter.policy().enabled()) {
            return UnlimitedRateLimiter.ALLOWED;
        }
        Reservation reservation = reservationFor(limiter, key, cost);
        await(reservation.reserveNow());
        await(reservation.report(blocking));
        return reservation;
    }

    private Reservation reservationFor(Limiter limiter, String key, long cost) {
        return limiter.reservationFor(key, await(limiter.clientOf(requireNonNull(key, "key"), blocking)), cost);
    }

    @Override
    public Decision acquire(String policy, String key, long cost, Duration maxWait) throws InterruptedException {
        Reservation.checkCost(cost);
        Limiter limiter = engine.limiter(policy);
        if (!limiter.policy().enabled()) {
            return UnlimitedRateLimiter.ALLOWED;
        }
        Reservation reservation = reservationFor(limiter, key, cost);
        Lease lease = new Lease(engine, new BlockingWaiter(engine.clock(), requests.find() != null), null);
        RefusedException refusal = RefusedException.await(lease.admit(reservation, microsOf(maxWait)));
        if (refusal == null) {
            return reservation;
        }
        if (Thread.interrupted()) {
            throw new InterruptedException("Interrupted while waiting for the policy '" + policy + "'");
        }
        throw refusal;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // Each callback passes its failure on to the result.
    public CompletionStage<Decision> acquireAsync(String policy, String key, long cost, Duration maxWait) {
        Reservation.checkCost(cost);
        Limiter limiter = engine.limiter(policy);
        if (!limiter.policy().enabled()) {
            return completedFuture(UnlimitedRateLimiter.ALLOWED);
        }
        long maxWaitMicros = microsOf(maxWait);
        AsyncWaiter waiter = new AsyncWaiter(engine.clock());
        Lease lease = new Lease(engine, waiter, null);
        CompletableFuture<Decision> result = new CompletableFuture<>();
        waiter.then(limiter.clientOf(requireNonNull(key, "key"), waiter), client -> {
                    Reservation reservation = limiter.reservationFor(key, client, cost);
                    return lease.admit(reservation, maxWaitMicros).thenApply(refusal -> {
                        if (refusal != null && reservation.allowed()) {
                            // The permit was booked, and the application has shut down before its time came.
                            throw new RefusedException(refusal);
                        }
                        return reservation;
                    });
                })
                .whenComplete((decision, failure) -> {
                    if (failure != null) {
                        result.completeExceptionally(failure);
                    } else if (!result.complete(decision)) {
                        // The caller has cancelled the result, or completed it with a time-out of its own.
                        lease.cancel();
                    }
                });
        if (!result.isDone()) {
            result.whenComplete((decision, failure) -> waiter.giveUp());
        }
        return result;
    }

    private static long microsOf(Duration maxWait) {
        return Math.max(0, Micros.of(maxWait));
    }

    @Override
    public List<Usage> usage(String policy, String key) {
        return await(
                await(KeyNames.toRead(engine.limiter(policy), key, blocking)).usage());
    }

    @Override
    public void reset(String policy, String key, boolean includeQuota) {
        Limiter limiter = engine.limiter(policy);
        await(limiter.controls()
                .reset(KeyNames.toChange(limiter, key), includeQuota, KeyControls.Reach.KEY_AND_GUESSES));
    }

    @Override
    public void block(String policy, String key, Duration duration) {
        if (Micros.of(duration) <= 0) {
            throw new IllegalArgumentException("A block's duration must be positive: " + duration);
        }
        Limiter limiter = engine.limiter(policy);
        await(limiter.controls()
                .block(KeyNames.toChange(limiter, key), Micros.of(duration), KeyControls.Reach.KEY_AND_GUESSES));
    }
}
