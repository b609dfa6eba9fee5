package io.github.ratelimit.internal.store.shared;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Notices that the server has been silent on one {@link BatchQueue} for too long. That queue's lock guards it.
 *
 * <p>A node that is paused, or too busy to read a reply, must not blame the server and stop sharing its limits just when they
 * matter. So time passes in steps, and a step counts only if one batch was due throughout and the link's threads got to run.
 */
final class SilenceWatch {

    static final int STEPS_IN_TIMEOUT = 10;

    /** After so many timeouts a call stops waiting, whatever the cause. */
    private static final int MOST_TIMEOUTS = 8;

    private long step;
    private long silentSteps;
    private @Nullable Batch lastDue;
    private BooleanSupplier threadsRan = () -> true;

    long step() {
        return step;
    }

    /** Takes a step. {@code due} is the batch whose reply is awaited, or null while it is this node's turn. */
    @SuppressWarnings("ReferenceEquality") // Comparing two batches' calls would take long, and say the same.
    void advance(@Nullable Batch due, Link link) {
        step++;
        if (due == null || due != lastDue) {
            silentSteps = 0;
            threadsRan = () -> true;
        } else {
            silentSteps += threadsRan.getAsBoolean() ? 1 : 0;
            threadsRan = link.watchThreads();
        }
        lastDue = due;
    }

    /** Starts afresh, as a batch is sent again over a new link, or after a redirection. */
    void restart() {
        lastDue = null;
    }

    boolean hasRunOut(long allowedSteps, int roundTrips, long oldestCallAtStep) {
        return silentSteps >= roundTrips * allowedSteps || step - oldestCallAtStep >= MOST_TIMEOUTS * allowedSteps;
    }
}
