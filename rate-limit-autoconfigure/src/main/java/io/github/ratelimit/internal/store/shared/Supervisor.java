package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.support.Scheduler;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The background task that connects to the server, notices a silent one when no request does, and ends an outage. */
final class Supervisor implements AutoCloseable {

    private static final long CHECK_EVERY_MILLIS = 100;
    private static final Duration RETRY_EVERY = Duration.ofMillis(500);
    private static final Duration HEARTBEAT_AFTER = Duration.ofSeconds(5);
    private static final Duration START_UP_WAIT = Duration.ofSeconds(5);
    private static final Duration SHUTDOWN_WAIT = Duration.ofSeconds(1);
    private static final Duration LEAST_RECOVERY_TIMEOUT = Duration.ofSeconds(2);
    private static final int CATCH_UP_AT_ONCE = 1_000;

    /** What a new connection and a backlog are given. It may be long, as no request waits for them. */
    final Duration recoveryTimeout;

    private final Remote remote;
    private final StoreClock clock;
    private final Dispatcher dispatcher;
    private final OwedUse owed;
    private final HeldPlaces places;
    private final Duration timeout;
    private final CountDownLatch firstAttempt = new CountDownLatch(1);
    private Scheduler.@Nullable Repeating checks;
    private volatile @Nullable Link link;
    private volatile boolean closed;
    private long nextAttemptNanos = System.nanoTime();

    Supervisor(
            Remote remote, StoreClock clock, Dispatcher dispatcher, OwedUse owed, HeldPlaces places, Duration timeout) {
        this.remote = remote;
        this.clock = clock;
        this.dispatcher = dispatcher;
        this.owed = owed;
        this.places = places;
        this.timeout = timeout;
        this.recoveryTimeout = Collections.max(List.of(timeout, LEAST_RECOVERY_TIMEOUT));
    }

    /** Returns once the first attempt to connect has ended, or has taken too long to hold start-up for. */
    void start() {
        checks = Scheduler.repeatFromNow("The check on " + remote.name(), CHECK_EVERY_MILLIS, this::check);
        try {
            if (!firstAttempt.await(START_UP_WAIT.toMillis(), TimeUnit.MILLISECONDS)) {
                dispatcher.failed(
                        null, 0, new TimeoutException("no connection within " + START_UP_WAIT.toSeconds() + " s"));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void check() {
        try {
            if (remote.isPaused()) {
                return;
            }
            Link current = link;
            if (current != null && dispatcher.isUp()) {
                watch(current);
            } else if (System.nanoTime() - nextAttemptNanos >= 0) {
                nextAttemptNanos = System.nanoTime() + RETRY_EVERY.toNanos();
                reconnect();
            }
        } catch (RuntimeException | LinkageError | OutOfMemoryError e) {
            if (!closed) {
                dispatcher.failed(e);
            }
        } finally {
            firstAttempt.countDown();
        }
    }

    private void watch(Link current) {
        catchUp();
        if (!current.isConnected() || dispatcher.sinceLastAnswer().compareTo(HEARTBEAT_AFTER) > 0) {
            answers(0);
        }
    }

    private void reconnect() {
        closeLink();
        Link opened = remote.connect(clock, recoveryTimeout);
        link = opened;
        if (closed) {
            closeLink();
            return;
        }
        dispatcher.allowSilenceOf(recoveryTimeout);
        dispatcher.resume(opened);
        if (answers(dispatcher.failedShard()) && catchUp() && deliversBacklog()) {
            // One more probe shows that the server is not only there, but quick enough.
            dispatcher.allowSilenceOf(timeout);
            if (answers(dispatcher.failedShard())) {
                places.renewals().forEach(dispatcher::post);
                dispatcher.markUp(opened);
            }
        }
    }

    /** Every batch writes, so a server that is full or read-only fails a probe too. */
    private CompletableFuture<List<Answer>> probe(int shard) {
        return dispatcher.askEvenIfDown(Call.of(Operation.Decide.touch(remote.probe(shard), List.of())));
    }

    private boolean answers(int shard) {
        return !probe(shard).join().isEmpty();
    }

    private boolean deliversBacklog() {
        return dispatcher.busyShards().allMatch(this::answers);
    }

    /** Adds the quota that was used without the server, in portions, so that no decision queues behind all of it. */
    private boolean catchUp() {
        for (long left = owed.size(); left > 0; left -= CATCH_UP_AT_ONCE) {
            owed.take(CATCH_UP_AT_ONCE, shard -> true).forEach(dispatcher::post);
            if (!deliversBacklog()) {
                return false;
            }
        }
        return true;
    }

    private synchronized void closeLink() {
        Link old = link;
        link = null;
        if (old != null) {
            try {
                old.close();
            } catch (RuntimeException e) {
                SharedStore.LOG.log(
                        System.Logger.Level.DEBUG, "A connection to " + remote.name() + " did not close cleanly.", e);
            }
        }
    }

    @Override
    public void close() {
        closed = true;
        if (checks != null) {
            checks.close();
        }
        if (dispatcher.isUp() && !remote.isPaused()) {
            // The refunds of the last requests may still be on their way.
            CompletableFuture.allOf(
                            dispatcher.busyShards().mapToObj(this::probe).toArray(CompletableFuture<?>[]::new))
                    .completeOnTimeout(null, SHUTDOWN_WAIT.toMillis(), TimeUnit.MILLISECONDS)
                    .join();
        }
        dispatcher.stop();
        closeLink();
    }
}
