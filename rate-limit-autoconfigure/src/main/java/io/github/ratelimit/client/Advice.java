package io.github.ratelimit.client;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one response says of the server's limits. Times are nanoseconds from its arrival.
 *
 * @param retryAfter null unless the response is a refusal with a usable {@code Retry-After}
 */
record Advice(boolean refused, @Nullable Long retryAfter, List<Limit> limits) {

    /**
     * One of the server's limits.
     *
     * @param resetIn how long until there is more, or zero if the server does not say
     * @param concurrent whether {@code remaining} is a number of calls at once, which time does not renew
     */
    record Limit(String name, long remaining, long resetIn, boolean concurrent) {}

    /** Returns how long until every limit that is spent has more. */
    long spentFor() {
        return limits.stream()
                .filter(limit -> limit.remaining() == 0)
                .mapToLong(Limit::resetIn)
                .max()
                .orElse(0);
    }
}
