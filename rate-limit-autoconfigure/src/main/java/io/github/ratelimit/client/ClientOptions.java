package io.github.ratelimit.client;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.internal.code.OutgoingPolicy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.util.Assert;

/** What both builders collect, with its defaults and checks. */
final class ClientOptions {

    private static final Duration LONGEST_WAIT = Duration.ofDays(1);

    private final List<String> credentialHeaders = new ArrayList<>(List.of(HttpHeaders.AUTHORIZATION, "X-API-Key"));
    private int maxAttempts = 5;
    private Duration maxWait = Duration.ofMinutes(1);
    private Backoff backoff = new Backoff(Duration.ofMillis(500), Duration.ofSeconds(30));
    private @Nullable OutgoingPolicy policy;
    private RateLimitClock clock = new SteadyClock();

    void maxAttempts(int maxAttempts) {
        Assert.isTrue(maxAttempts >= 1, () -> "maxAttempts counts the first, so it must be 1 or more: " + maxAttempts);
        this.maxAttempts = maxAttempts;
    }

    void maxWait(Duration maxWait) {
        Assert.isTrue(
                !maxWait.isNegative() && maxWait.compareTo(LONGEST_WAIT) <= 0,
                () -> "maxWait must be from zero to a day: " + maxWait);
        this.maxWait = maxWait;
    }

    void backoff(Duration base, Duration cap) {
        Assert.isTrue(
                base.compareTo(Duration.ZERO) > 0 && base.compareTo(cap) <= 0 && cap.compareTo(LONGEST_WAIT) <= 0,
                () -> "backoff needs a base above zero, and a cap from the base to a day: " + base + ", " + cap);
        this.backoff = new Backoff(base, cap);
    }

    void credentialHeader(String name) {
        Assert.hasText(name, "credentialHeader needs a header's name");
        credentialHeaders.add(name.strip());
    }

    void policy(RateLimiter limiter, String name) {
        Assert.hasText(name, "policy needs the name of a policy under rate-limit.policies");
        this.policy = new OutgoingPolicy(requireNonNull(limiter, "limiter"), name.strip());
    }

    void clock(RateLimitClock clock) {
        this.clock = requireNonNull(clock, "clock");
    }

    Pacing newPacing() {
        return new Pacing(
                maxAttempts, maxWait.toNanos(), backoff, policy, clock, new HostPacers(credentialHeaders, clock));
    }
}
