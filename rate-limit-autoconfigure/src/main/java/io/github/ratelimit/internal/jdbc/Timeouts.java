package io.github.ratelimit.internal.jdbc;

import io.github.ratelimit.internal.policy.Micros;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * How long the database and a node wait for each other.
 *
 * @param answer how long a connection may take to open, and a statement may wait for a lock
 * @param idleTransaction how long a node may be silent inside a transaction before the database ends it, and frees its rows
 */
record Timeouts(Duration answer, Duration idleTransaction) {

    private static final Duration LEAST_ANSWER = Duration.ofSeconds(2);
    private static final Duration LEAST_IDLE_TRANSACTION = Duration.ofSeconds(1);

    /** Derives them from {@code rate-limit.jdbc.timeout}. Requests stop waiting after that, whatever the connection does. */
    static Timeouts of(Duration timeout) {
        return new Timeouts(
                Collections.max(List.of(timeout, LEAST_ANSWER)),
                Collections.max(List.of(timeout.dividedBy(2), LEAST_IDLE_TRANSACTION)));
    }

    /** Returns how long a socket may be silent. It is the longest, so that the database can first say what it waits for. */
    Duration socket() {
        return answer.multipliedBy(2);
    }

    static long secondsRoundedUp(Duration duration) {
        return Micros.toSecondsRoundedUp(Micros.of(duration));
    }
}
