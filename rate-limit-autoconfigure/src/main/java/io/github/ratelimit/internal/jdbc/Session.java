package io.github.ratelimit.internal.jdbc;

import io.github.ratelimit.internal.support.Scheduler;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** A connection, and the one thread that waits on it so that no caller does. It runs transactions in the order in which they come. */
final class Session {

    /** Each conflict leaves a row that the next attempt can lock, so few are ever needed. */
    private static final int MOST_ATTEMPTS = 100;

    /** A transaction, which may be run again after it has failed. */
    interface Work<T> {
        T on(StateTable table) throws SQLException;
    }

    interface Opener {
        TableConnection open() throws SQLException;
    }

    private final ExecutorService thread;
    private final Opener opener;
    private volatile @Nullable TableConnection connection;
    private volatile boolean working;
    private volatile boolean closed;

    Session(String threadName, Opener opener) {
        this.thread = Scheduler.newSingleThread(threadName);
        this.opener = opener;
    }

    /** Runs a transaction, and first connects if need be. */
    <T> CompletableFuture<T> submit(Work<T> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        try {
            thread.execute(() -> complete(result, work));
        } catch (RejectedExecutionException e) {
            result.completeExceptionally(closedError());
        }
        return result;
    }

    private <T> void complete(CompletableFuture<T> result, Work<T> work) {
        try {
            result.complete(run(work));
        } catch (SQLException | RuntimeException | LinkageError | OutOfMemoryError e) {
            result.completeExceptionally(e);
        }
    }

    /** A lost connection is replaced once: it may only have gone stale, or have lost the reply to a commit. */
    private <T> T run(Work<T> work) throws SQLException {
        working = true;
        try {
            boolean mayReconnect = connection != null;
            for (int attempt = 1; ; attempt++) {
                TableConnection current = connect();
                try {
                    return work.on(current.table);
                } catch (SQLException e) {
                    boolean usable = rollBack(current, e);
                    if (usable ? !SqlErrors.isConflict(e) || attempt >= MOST_ATTEMPTS : !mayReconnect) {
                        throw e;
                    }
                    mayReconnect &= usable;
                } catch (RuntimeException | OutOfMemoryError e) {
                    discard(current);
                    throw e;
                }
            }
        } finally {
            working = false;
        }
    }

    private TableConnection connect() throws SQLException {
        TableConnection current = connection;
        if (current == null && !closed) {
            current = opener.open();
            connection = current;
        }
        if (current == null || closed) {
            throw closedError();
        }
        return current;
    }

    /** Ends a transaction that has failed, and returns whether its connection is still of use. */
    private boolean rollBack(TableConnection current, SQLException failure) {
        try {
            if (!SqlErrors.isConnectionLost(failure)) {
                current.table.rollBack();
                return true;
            }
        } catch (SQLException e) {
            failure.addSuppressed(e);
        }
        discard(current);
        return false;
    }

    private void discard(TableConnection current) {
        connection = null;
        current.discard();
    }

    private static SQLException closedError() {
        return new SQLException("The connection has been closed.", "08003");
    }

    /** Returns whether the thread has begun a transaction, and is not waiting for its turn on a busy node. */
    boolean isWorking() {
        return working;
    }

    /** Returns at once, even if the thread hangs on its socket. */
    synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        TableConnection busy = working ? connection : null;
        if (busy != null) {
            Scheduler.runChore(busy::discard);
        }
        thread.execute(() -> {
            TableConnection last = connection;
            if (last != null && !last.equals(busy)) {
                last.close();
            }
        });
        thread.shutdown();
    }
}
