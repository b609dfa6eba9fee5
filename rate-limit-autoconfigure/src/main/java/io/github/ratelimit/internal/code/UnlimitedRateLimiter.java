package io.github.ratelimit.internal.code;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.Decision;
import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.Usage;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionStage;

/** The API when {@code rate-limit.enabled} is false: it allows everything and remembers nothing. */
public final class UnlimitedRateLimiter implements RateLimiter {

    static final Decision ALLOWED = new Decision() {
        @Override
        public boolean allowed() {
            return true;
        }

        @Override
        public long remaining() {
            return Long.MAX_VALUE;
        }

        @Override
        public Duration retryAfter() {
            return Duration.ZERO;
        }

        @Override
        public List<Usage> limits() {
            return List.of();
        }

        @Override
        public void settle(long realCost) {}
    };

    @Override
    public Decision tryAcquire(String policy, String key) {
        return ALLOWED;
    }

    @Override
    public Decision tryAcquire(String policy, String key, long cost) {
        return ALLOWED;
    }

    @Override
    public Decision acquire(String policy, String key, long cost, Duration maxWait) {
        return ALLOWED;
    }

    @Override
    public CompletionStage<Decision> acquireAsync(String policy, String key, long cost, Duration maxWait) {
        return completedFuture(ALLOWED);
    }

    @Override
    public List<Usage> usage(String policy, String key) {
        return List.of();
    }

    @Override
    public void reset(String policy, String key, boolean includeQuota) {}

    @Override
    public void block(String policy, String key, Duration duration) {}
}
