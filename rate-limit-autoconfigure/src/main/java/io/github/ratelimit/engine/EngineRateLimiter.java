package io.github.ratelimit.engine;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.Decision;
import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.Usage;
import io.github.ratelimit.policy.Key;
import io.github.ratelimit.policy.Micros;
import java.time.Duration;
import java.util.List;

/** The API for code. */
public final class EngineRateLimiter implements RateLimiter {

    private final Engine engine;
    private final ActiveRequest.Finder requests;

    public EngineRateLimiter(Engine engine, ActiveRequest.Finder requests) {
        this.engine = engine;
        this.requests = requests;
    }

    @Override
    public Decision tryAcquire(String policy, String key) {
        Limiter limiter = engine.limiter(policy);
        return tryAcquire(limiter, key, limiter.policy().cost());
    }

    @Override
    public Decision tryAcquire(String policy, String key, long cost) {
        Charge.checkCost(cost);
        return tryAcquire(engine.limiter(policy), key, cost);
    }

    private static Decision tryAcquire(Limiter limiter, String key, long cost) {
        if (!limiter.policy().enabled()) {
            return UnlimitedRateLimiter.ALLOWED;
        }
        Charge charge = limiter.open(requireNonNull(key, "key"), cost);
        charge.reserve(0);
        charge.report();
        return charge;
    }

    @Override
    public Decision acquire(String policy, String key, long cost, Duration maxWait) throws InterruptedException {
        Charge.checkCost(cost);
        Limiter limiter = engine.limiter(policy);
        if (!limiter.policy().enabled()) {
            return UnlimitedRateLimiter.ALLOWED;
        }
        Charge charge = limiter.open(requireNonNull(key, "key"), cost);
        Refusal refusal = new Admission(engine, requests.find() != null).await(charge, Math.max(0, Micros.of(maxWait)));
        if (refusal != null) {
            throw refusal;
        }
        return charge;
    }

    @Override
    public List<Usage> usage(String policy, String key) {
        return engine.limiter(policy).usage(requireNonNull(key, "key"));
    }

    @Override
    public void reset(String policy, String key, boolean includeQuota) {
        Limiter limiter = engine.limiter(policy);
        limiter.reset(keyOf(limiter, key), includeQuota);
    }

    @Override
    public void block(String policy, String key, Duration duration) {
        if (Micros.of(duration) <= 0) {
            throw new IllegalArgumentException("A block's duration must be positive: " + duration);
        }
        engine.store.block(policy, keyOf(engine.limiter(policy), key), Micros.of(duration));
    }

    private Key keyOf(Limiter limiter, String text) {
        return limiter.policy().key().named(requireNonNull(text, "key"), engine.addresses);
    }
}
