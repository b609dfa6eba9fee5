package io.github.ratelimit.store;

import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Runs a task at an interval on a daemon thread of its own, until it is closed. */
public final class Ticker implements AutoCloseable {

    private static final System.Logger LOG = System.getLogger(Ticker.class.getName());

    private final ScheduledExecutorService executor;

    @SuppressWarnings("FutureReturnValueIgnored") // The task's failures are logged where they happen.
    public Ticker(String name, long intervalMillis, Runnable task) {
        executor = Executors.newSingleThreadScheduledExecutor(runnable -> {
            Thread thread = new Thread(runnable, name);
            thread.setDaemon(true);
            return thread;
        });
        executor.scheduleWithFixedDelay(() -> run(name, task), intervalMillis, intervalMillis, TimeUnit.MILLISECONDS);
    }

    /** A scheduled task that throws is never run again. */
    private static void run(String name, Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | OutOfMemoryError e) {
            LOG.log(System.Logger.Level.ERROR, name + " failed, and will run again.", e);
        }
    }

    /** Lets a run that has begun finish: an interrupt would close a file that it is writing. */
    @Override
    public void close() {
        executor.shutdown();
    }
}
