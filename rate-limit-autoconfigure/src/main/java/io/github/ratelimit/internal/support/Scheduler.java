package io.github.ratelimit.internal.support;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The library's background threads. One timer thread keeps time and runs nothing that could block. Each thread is a
 * daemon that starts when it is needed and ends when it is idle, so there is nothing to shut down.
 */
public final class Scheduler {

    private static final System.Logger LOG = System.getLogger(Scheduler.class.getName());
    private static final long IDLE_SECONDS = 30;

    private static final ScheduledThreadPoolExecutor TIMER = newTimer();

    /** It needs no bound, as each repeating task uses one thread at a time, and other chores are rare. */
    private static final Executor CHORES = Executors.newCachedThreadPool(daemons("rate-limit-chores"));

    /** Runs what follows a remote store's answer or a wait, so that an application's code holds up neither that client nor the timer. */
    public static final Executor CALLBACKS =
            newPool("rate-limit-callbacks", Math.max(4, Runtime.getRuntime().availableProcessors()));

    /** How many {@link #WORKERS} there may be: as many as a servlet container has. */
    public static final int MOST_WORKERS = 200;

    /** Runs an application's blocking methods in place of an event loop. */
    public static final Executor WORKERS = newPool("rate-limit-workers", MOST_WORKERS);

    /** A task that repeats until it is closed. A run that has begun may finish: an interrupt would close its files. */
    public static final class Repeating implements AutoCloseable {

        private final String name;
        private final long pauseMillis;
        private final Runnable task;
        private volatile boolean closed;

        private Repeating(String name, long pauseMillis, Runnable task) {
            this.name = name;
            this.pauseMillis = pauseMillis;
            this.task = task;
        }

        @SuppressWarnings("FutureReturnValueIgnored") // A run logs its own failure.
        private void runAfter(long millis) {
            TIMER.schedule(() -> CHORES.execute(this::run), millis, TimeUnit.MILLISECONDS);
        }

        private void run() {
            if (closed) {
                return;
            }
            try {
                task.run();
            } catch (RuntimeException | OutOfMemoryError e) {
                LOG.log(System.Logger.Level.ERROR, name + " failed, and will run again.", e);
            }
            runAfter(pauseMillis);
        }

        @Override
        public void close() {
            closed = true;
        }
    }

    private Scheduler() {}

    /** Runs a task again and again, with a pause before each run. The task may block. */
    public static Repeating repeat(String name, long pauseMillis, Runnable task) {
        Repeating repeating = new Repeating(name, pauseMillis, task);
        repeating.runAfter(pauseMillis);
        return repeating;
    }

    /** As {@link #repeat}, with no pause before the first run. */
    public static Repeating repeatFromNow(String name, long pauseMillis, Runnable task) {
        Repeating repeating = new Repeating(name, pauseMillis, task);
        repeating.runAfter(0);
        return repeating;
    }

    /** Runs a task once, on the timer's own thread, unless it is cancelled first. The task must not block. */
    public static Future<?> after(long nanos, Runnable task) {
        return TIMER.schedule(task, nanos, TimeUnit.NANOSECONDS);
    }

    /** Runs rare and lengthy work in the background. */
    public static void runChore(Runnable task) {
        CHORES.execute(task);
    }

    /** Passes on a store's answer: at once if it is there, and otherwise not on the thread that brings it, which may hold a lock. */
    @SuppressWarnings("FutureReturnValueIgnored") // A store's futures never fail.
    public static <T extends @Nullable Object> void whenAnswered(CompletableFuture<T> answer, Consumer<T> action) {
        if (answer.isDone()) {
            action.accept(answer.join());
        } else {
            answer.thenAcceptAsync(action, CALLBACKS);
        }
    }

    /**
     * Returns a pool that starts a thread only when none is idle, up to so many, and queues the tasks that find none free. A thread
     * that waits for a {@link CompletableFuture} is replaced meanwhile, so tasks that wait for each other cannot stall the pool.
     */
    public static Executor newPool(String name, int threads) {
        return new ForkJoinPool(
                threads,
                pool -> {
                    ForkJoinWorkerThread thread = ForkJoinPool.defaultForkJoinWorkerThreadFactory.newThread(pool);
                    thread.setName(name);
                    thread.setContextClassLoader(Scheduler.class.getClassLoader());
                    return thread;
                },
                null,
                true);
    }

    /** Returns a thread for tasks that must run in their order. They may block. */
    public static ExecutorService newSingleThread(String name) {
        ThreadPoolExecutor thread = new ThreadPoolExecutor(
                1, 1, IDLE_SECONDS, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), daemons(name));
        thread.allowCoreThreadTimeOut(true);
        return thread;
    }

    /** Returns a daemon that has not been started, for work that lasts as long as a connection. */
    public static Thread newThread(String name, Runnable task) {
        return daemons(name).newThread(task);
    }

    private static ScheduledThreadPoolExecutor newTimer() {
        ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, daemons("rate-limit-timer"));
        timer.setRemoveOnCancelPolicy(true);
        timer.setKeepAliveTime(IDLE_SECONDS, TimeUnit.SECONDS);
        timer.allowCoreThreadTimeOut(true);
        return timer;
    }

    private static ThreadFactory daemons(String name) {
        return task -> {
            // A request may be the first to need the thread, and its thread-locals must not stay with it.
            Thread thread = new Thread(null, task, name, 0, false);
            thread.setDaemon(true);
            return thread;
        };
    }
}
