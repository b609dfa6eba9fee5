package io.github.ratelimit.internal.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.testing.Eventually;
import io.github.ratelimit.testing.TestAllowance;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Threads that take permits for some keys in turn, and count what they were granted. */
final class Load implements AutoCloseable {

    final AtomicLong refused = new AtomicLong();
    private final AtomicLongArray served;
    private final AtomicBoolean running = new AtomicBoolean(true);
    private final List<CompletableFuture<Void>> threads;

    Load(int threadCount, TestAllowance allowance, List<Key> keys) {
        served = new AtomicLongArray(keys.size());
        AtomicLong turn = new AtomicLong();
        Runnable work = () -> {
            while (running.get()) {
                int next = (int) (turn.getAndIncrement() % keys.size());
                if (allowance.reserve(keys.get(next), 1, 0).allowed()) {
                    served.incrementAndGet(next);
                } else {
                    refused.incrementAndGet();
                }
            }
        };
        threads = Stream.generate(() -> CompletableFuture.runAsync(work, task -> new Thread(task).start()))
                .limit(threadCount)
                .toList();
    }

    List<Long> servedByKey() {
        return IntStream.range(0, served.length()).mapToObj(served::get).toList();
    }

    long served() {
        return servedByKey().stream().mapToLong(Long::longValue).sum();
    }

    void awaitMore(long permits) {
        long goal = served() + permits;
        Eventually.holds(() -> assertThat(served()).isGreaterThanOrEqualTo(goal));
    }

    void stop() {
        running.set(false);
        threads.forEach(CompletableFuture::join);
    }

    @Override
    public void close() {
        stop();
    }
}
