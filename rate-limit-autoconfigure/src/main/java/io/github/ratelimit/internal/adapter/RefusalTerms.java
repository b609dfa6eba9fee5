package io.github.ratelimit.internal.adapter;

import io.github.ratelimit.Decision;
import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.internal.policy.Micros;
import java.util.OptionalLong;

/** What every protocol tells a refused caller's code: the kind of refusal, and the wait. */
public final class RefusalTerms {

    /** Clients read these names. */
    public enum Code {
        RATE_LIMITED,
        FORBIDDEN,
        UNAVAILABLE
    }

    private RefusalTerms() {}

    public static Code code(RateLimitExceededException refusal) {
        return switch (refusal.status()) {
            case 403 -> Code.FORBIDDEN;
            case 503 -> Code.UNAVAILABLE;
            default -> Code.RATE_LIMITED;
        };
    }

    /** Returns the wait in whole units, or nothing if no wait will help. It is rounded up to at least 1, as an early retry is refused again. */
    public static OptionalLong retryAfter(RateLimitExceededException refusal, long unitMicros) {
        return refusal.retryAfter().equals(Decision.NEVER)
                ? OptionalLong.empty()
                : OptionalLong.of(Math.max(1, -Math.floorDiv(-Micros.of(refusal.retryAfter()), unitMicros)));
    }
}
