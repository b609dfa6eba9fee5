package io.github.ratelimit.internal.code;

import io.github.ratelimit.Decision;
import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.internal.adapter.RefusedException;
import io.github.ratelimit.internal.engine.Refusal;
import io.github.ratelimit.internal.engine.Reservation;
import java.util.List;

/** Turns a refused {@link Decision} into the exception that {@code RateLimiter.acquire} would have thrown. */
public final class Decisions {

    private Decisions() {}

    public static RateLimitExceededException refusalOf(Decision refused, String policy) {
        return refused instanceof Reservation reservation
                ? new RefusedException(Refusal.of(reservation))
                : new RateLimitExceededException("Not admitted.", refused.retryAfter(), List.of(policy));
    }
}
