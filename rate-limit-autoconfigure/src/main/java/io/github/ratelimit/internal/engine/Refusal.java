package io.github.ratelimit.internal.engine;

import io.github.ratelimit.internal.policy.Micros;
import java.util.List;

/**
 * Why a call may not go ahead, in terms that any protocol can put in its own way.
 *
 * @param message for the caller to read
 * @param retryAfterMicros how long until the same call would pass, or {@link Micros#NEVER}
 * @param violated the names of the limits that refused
 * @param reports where the caller stands on the limits that it may be told of
 */
public record Refusal(
        Reason reason, String message, long retryAfterMicros, List<String> violated, List<LimitReport> reports) {

    /** The kinds of refusal. */
    public enum Reason {
        /** The caller has used up a limit, or is banned for a time. */
        LIMIT_REACHED,
        /** The caller is on the {@code blocked} plan. */
        CLIENT_BLOCKED,
        /** The caller has done nothing wrong: the node is overloaded, a circuit is open, or the store is down. */
        UNAVAILABLE
    }

    /** Describes a reservation that was refused by itself. */
    public static Refusal of(Reservation refused) {
        return Refusals.describe(List.of(refused), refused.untilFreeMicros(), 0);
    }

    /** Returns a refusal whose message gives its cause, and then says when to try again. */
    public static Refusal of(
            Reason reason, String cause, long retryAfterMicros, List<String> violated, List<LimitReport> reports) {
        String message = retryAfterMicros == Micros.NEVER
                ? cause + " Trying again will not help."
                : WaitInWords.append(new StringBuilder(128).append(cause).append(" Try again in "), retryAfterMicros)
                        .append('.')
                        .toString();
        return new Refusal(reason, message, retryAfterMicros, violated, reports);
    }
}
