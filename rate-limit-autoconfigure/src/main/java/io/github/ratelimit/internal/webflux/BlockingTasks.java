package io.github.ratelimit.internal.webflux;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import org.jspecify.annotations.Nullable;

/** One request's tasks on the executor for blocking handlers. A cancellation does not stop them, so its places must outlast them. */
final class BlockingTasks {

    @GuardedBy("this")
    private int running;

    @GuardedBy("this")
    private @Nullable Runnable onIdle;

    void run(Runnable task) {
        synchronized (this) {
            running++;
        }
        try {
            task.run();
        } finally {
            Runnable due;
            synchronized (this) {
                due = --running == 0 ? onIdle : null;
            }
            if (due != null) {
                due.run();
            }
        }
    }

    /** Runs an action now, or else when the last running task has returned. */
    void whenIdle(Runnable action) {
        synchronized (this) {
            if (running > 0) {
                onIdle = action;
                return;
            }
        }
        action.run();
    }
}
