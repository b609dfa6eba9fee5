package io.github.ratelimit.internal.jdbc;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.store.shared.SharedStore;
import io.github.ratelimit.internal.support.LogThrottle;
import io.github.ratelimit.internal.support.Scheduler;
import java.sql.SQLException;
import java.util.concurrent.CompletionException;

/** Deletes the expired rows of every namespace, in portions so small that a batch which needs one of them hardly waits. */
final class Sweeper {

    private static final System.Logger LOG = System.getLogger(SharedStore.class.getName());
    private static final long PAUSE_MILLIS = 1_000;
    private static final int ROWS_IN_PORTION = 250;

    /** Lets a node delete about as many rows as it can add, and no more, so that a backlog does not swamp the database. */
    private static final int PORTIONS_BETWEEN_PAUSES = 100;

    private final Session session;
    private final LogThrottle failures;

    private Sweeper(Session session, LogThrottle failures) {
        this.session = session;
        this.failures = failures;
    }

    static Scheduler.Repeating start(Session session, LogThrottle failures) {
        return Scheduler.repeat(
                "The sweep of expired rate limits", PAUSE_MILLIS, new Sweeper(session, failures)::sweep);
    }

    private void sweep() {
        try {
            for (int i = 0; i < PORTIONS_BETWEEN_PAUSES; i++) {
                if (session.submit(table -> table.sweep(ROWS_IN_PORTION)).join() < ROWS_IN_PORTION) {
                    return;
                }
            }
        } catch (CompletionException e) {
            report(requireNonNullElse(e.getCause(), e));
        }
    }

    /** An outage has its own line in the log. */
    private void report(Throwable failure) {
        boolean outage = failure instanceof SQLException e && SqlErrors.isConnectionLost(e);
        String skipped = outage ? null : failures.admit();
        if (skipped != null) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    "Expired rows of " + StateTable.NAME + " could not be deleted: " + SqlErrors.describe(failure)
                            + skipped);
        }
    }
}
