package io.github.ratelimit.client;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.code.OutgoingPolicy;
import org.jspecify.annotations.Nullable;

/** What all calls through one interceptor or filter share: its settings, and what it has learned of each server. */
record Pacing(
        int maxAttempts,
        long maxWaitNanos,
        Backoff backoff,
        @Nullable OutgoingPolicy policy,
        RateLimitClock clock,
        HostPacers pacers) {}
