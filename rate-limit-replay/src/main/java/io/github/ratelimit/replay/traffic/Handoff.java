package io.github.ratelimit.replay.traffic;

import io.github.ratelimit.replay.Tasks;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;

/** Passes what was read from lines to a consumer on a thread of its own, in order and in batches, so that reading goes on meanwhile. */
final class Handoff<T> implements AutoCloseable {

    private static final int BATCH = 256;
    private static final int MOST_WAITING = 8;

    private final Consumer<T> consumer;
    private final ExecutorService thread = Executors.newSingleThreadExecutor();
    private final Queue<CompletableFuture<?>> waiting = new ArrayDeque<>();
    private List<T> batch = new ArrayList<>(BATCH);

    Handoff(Consumer<T> consumer) {
        this.consumer = consumer;
    }

    void add(T line) {
        batch.add(line);
        if (batch.size() == BATCH) {
            send();
            if (waiting.size() == MOST_WAITING) {
                // Waiting for several at once wakes this thread less often.
                awaitAllBut(MOST_WAITING / 2);
            }
        }
    }

    /** Returns once the consumer has taken every line, or throws what it threw. */
    void finish() {
        send();
        awaitAllBut(0);
    }

    private void send() {
        List<T> full = batch;
        waiting.add(CompletableFuture.runAsync(() -> full.forEach(consumer), thread));
        batch = new ArrayList<>(BATCH);
    }

    private void awaitAllBut(int left) {
        while (waiting.size() > left) {
            Tasks.await(waiting.remove());
        }
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }
}
