package io.github.ratelimit.replay;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.util.ReflectionUtils;

/** Work on another thread. */
public final class Tasks {

    private Tasks() {}

    /** Starts a task on a thread that does not keep the process alive. */
    public static <T> CompletableFuture<T> start(Supplier<T> task) {
        SimpleAsyncTaskExecutor threads = new SimpleAsyncTaskExecutor();
        threads.setDaemon(true);
        return CompletableFuture.supplyAsync(task, threads);
    }

    /** Returns the task's result, or throws what it threw, as if it had run on this thread. */
    public static <T> T await(CompletableFuture<T> task) {
        try {
            return task.join();
        } catch (CompletionException e) {
            ReflectionUtils.rethrowRuntimeException(requireNonNull(e.getCause()));
            throw e;
        }
    }
}
