package io.github.ratelimit.internal.store.shared;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.support.Scheduler;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Gets calls to the server through the {@link BatchQueue}s, and knows whether it answers. While it does not, nobody waits. */
final class Dispatcher {

    /** Exact as a double. */
    private final long node = new SecureRandom().nextLong() >>> 11;

    private final String server;
    private final BatchQueue[] queues;
    private final StoreClock clock;
    private final HeldPlaces places;
    private final RecentAnswers recent;
    private final KnownClients known;
    private final StoreMeters meters;
    private final long stepNanos;

    private volatile boolean sharded = true;
    private volatile Duration allowedSilence;
    private volatile @Nullable Link link;

    /** Whether decisions use the link. A new link must first deliver what piled up. */
    private volatile boolean up;

    private volatile @Nullable String failure;
    private volatile int failedShard;
    private volatile long lastAnswerNanos;

    Dispatcher(
            Remote remote,
            StoreClock clock,
            HeldPlaces places,
            RecentAnswers recent,
            KnownClients known,
            StoreMeters meters,
            Duration timeout) {
        this.server = remote.capitalizedName();
        this.clock = clock;
        this.places = places;
        this.recent = recent;
        this.known = known;
        this.meters = meters;
        this.allowedSilence = timeout;
        this.stepNanos = timeout.toNanos() / SilenceWatch.STEPS_IN_TIMEOUT;
        this.queues = new BatchQueue[remote.shards()];
        Arrays.setAll(queues, shard -> new BatchQueue(this, shard));
    }

    /** Completes with the server's answers, or with none in an outage. A call that is no decision is then delivered later. */
    CompletableFuture<List<Answer>> ask(Call call) {
        if (up) {
            return askEvenIfDown(call);
        }
        call.abandon();
        return call.isDecision() ? call.reply : askEvenIfDown(call);
    }

    CompletableFuture<List<Answer>> askEvenIfDown(Call call) {
        queues[sharded ? call.shard() : 0].submit(call);
        return call.reply;
    }

    /** Sends an operation for which nobody waits. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void post(Operation operation) {
        askEvenIfDown(Call.of(operation));
    }

    /** Sends what has piled up over a new link. Decisions stay away until {@link #markUp}. */
    void resume(Link opened) {
        synchronized (this) {
            sharded = opened.isSharded();
            link = opened;
        }
        for (int i = 0; i < queues.length && opened.equals(link); i++) {
            queues[i].resume(opened);
        }
    }

    /** Lets decisions through, unless the link has failed meanwhile. */
    synchronized void markUp(Link opened) {
        if (opened.equals(link)) {
            if (failure != null) {
                failure = null;
                SharedStore.LOG.log(
                        System.Logger.Level.INFO, server + " answers again, and rate limits are shared again.");
            }
            up = true;
        }
    }

    /** Starts an outage, unless the news is about a link that has been given up already. Null stands for no link. */
    void failed(@Nullable Link via, int shard, Throwable cause) {
        synchronized (this) {
            if (!Objects.equals(via, link)) {
                return;
            }
            boolean news = failure == null;
            failedShard = shard;
            failure = describe(cause);
            up = false;
            link = null;
            if (news) {
                meters.outage();
                SharedStore.LOG.log(
                        System.Logger.Level.WARNING,
                        server + " failed: " + failure
                                + ". Until it answers again, each rate limit policy follows its on-store-failure setting.");
            }
        }
        // Each call that waits is now decided in memory, which must not hold up the timer or the client's own thread.
        Scheduler.runChore(() -> Arrays.stream(queues).forEach(BatchQueue::abandonAll));
    }

    /** Starts an outage, or notes why it goes on. */
    void failed(Throwable cause) {
        failed(link, failedShard, cause);
    }

    void timedOut(Link via, int shard) {
        Scheduler.runChore(() ->
                failed(via, shard, new TimeoutException("no answer within " + allowedSilence.toMillis() + " ms")));
    }

    private static String describe(Throwable failure) {
        Throwable root = failure;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        return requireNonNullElse(root.getMessage(), root.getClass().getSimpleName());
    }

    /** Gives the link up without calling that an outage. */
    void stop() {
        synchronized (this) {
            up = false;
            link = null;
        }
        Arrays.stream(queues).forEach(BatchQueue::abandonAll);
    }

    Batch batch(int shard, long sequence, List<Call> calls) {
        List<List<? extends Operation>> operations = new ArrayList<>(calls.size());
        calls.forEach(call -> operations.add(call.operations));
        return new Batch(shard, node, sequence, clock.nodeNow(), operations, places.heldUnder(operations));
    }

    /** Is told of each answer, in the server's order, before its queue makes the next batch. */
    void learn(Operation operation, Answer answer) {
        places.learn(operation, answer);
        recent.learn(operation, answer);
        known.learn(operation, answer, up);
    }

    void answered(long nanos) {
        lastAnswerNanos = System.nanoTime();
        meters.roundTrip(nanos);
    }

    void allowSilenceOf(Duration timeout) {
        allowedSilence = timeout;
    }

    long stepNanos() {
        return stepNanos;
    }

    long allowedSilentSteps() {
        return allowedSilence.toNanos() / stepNanos;
    }

    @Nullable
    Link link() {
        return link;
    }

    boolean isUp() {
        return up;
    }

    boolean isSharded() {
        return sharded;
    }

    /** Returns what went wrong last, during an outage. */
    @Nullable
    String failure() {
        return failure;
    }

    int failedShard() {
        return failedShard;
    }

    Duration sinceLastAnswer() {
        return Duration.ofNanos(System.nanoTime() - lastAnswerNanos);
    }

    /** Returns the shards that have calls which are not answered yet. */
    IntStream busyShards() {
        return IntStream.range(0, queues.length)
                .filter(shard -> !queues[shard].unanswered().isEmpty());
    }
}
