package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.support.Scheduler;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Gets calls to the server through the {@link BatchQueue}s. Nobody waits for a shard that is not up. */
final class Dispatcher {

    /** Exact as a double. */
    private final long node = new SecureRandom().nextLong() >>> 11;

    final Availability availability;

    private final Remote remote;
    private final BatchQueue[] queues;
    private final StoreClock clock;
    private final HeldPlaces places;
    private final RecentAnswers recent;
    private final KnownClients known;
    private final StoreMeters meters;
    private final long stepNanos;
    private final Courier courier = new Courier();
    private final AtomicLong trials = new AtomicLong();

    Dispatcher(
            Remote remote,
            StoreClock clock,
            HeldPlaces places,
            RecentAnswers recent,
            KnownClients known,
            StoreMeters meters,
            Duration timeout) {
        this.remote = remote;
        this.clock = clock;
        this.places = places;
        this.recent = recent;
        this.known = known;
        this.meters = meters;
        this.availability = new Availability(remote, meters, timeout);
        this.stepNanos = timeout.toNanos() / SilenceWatch.STEPS_IN_TIMEOUT;
        this.queues = new BatchQueue[remote.shards()];
        Arrays.setAll(queues, shard -> new BatchQueue(this, availability, shard));
    }

    /** Completes with the server's answers, or with none in an outage. A call that is no decision is then delivered later. */
    CompletableFuture<List<Answer>> ask(Call call) {
        if (isUp(call.shard())) {
            return askEvenIfDown(call);
        }
        call.abandon();
        return call.isDecision() ? call.reply : askEvenIfDown(call);
    }

    CompletableFuture<List<Answer>> askEvenIfDown(Call call) {
        queueOf(call.shard()).submit(call);
        return call.reply;
    }

    /** Sends an operation for which nobody waits. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void post(Operation operation) {
        askEvenIfDown(Call.of(operation));
    }

    private BatchQueue queueOf(int shard) {
        return queues[availability.isSharded() ? shard : 0];
    }

    /** Returns whether decisions go to the server for all keys. */
    boolean isUp() {
        return availability.isUp();
    }

    boolean isUp(int shard) {
        return availability.isUp(shard);
    }

    /** Returns what went wrong last, during an outage. */
    @Nullable
    String failure() {
        return availability.failure();
    }

    /** Completes when these shards have answered a probe, and so all that was queued before it, or have failed. */
    CompletableFuture<Void> probe(IntStream shards) {
        return CompletableFuture.allOf(shards.mapToObj(shard -> {
                    Call probe = Call.of(probeOf(shard));
                    queues[shard].submit(probe);
                    return probe.reply;
                })
                .toArray(CompletableFuture<?>[]::new));
    }

    /** Probes a shard over a link that is not in use yet. That is done under another node's number, to leave the queue's replies alone. */
    CompletableFuture<List<Answer>> tryOut(Link opened, int shard) {
        Batch trial = new Batch(
                shard, node ^ 1, trials.incrementAndGet(), clock.nodeNow(), List.of(List.of(probeOf(shard))), Map.of());
        return opened.run(trial)
                .exceptionallyCompose(failure ->
                        SendAgain.in(failure) != null ? opened.run(trial) : CompletableFuture.failedFuture(failure))
                .toCompletableFuture();
    }

    /** Every batch writes, so a server that is full or read-only fails a probe too. */
    private Operation probeOf(int shard) {
        return Operation.Decide.touch(remote.probe(shard), List.of());
    }

    /** Returns whether a shard has calls that are not answered yet. */
    boolean isBusy(int shard) {
        return queues[shard].isBusy();
    }

    /** Returns the operations that have not left this node. */
    List<Operation> unsent() {
        return Arrays.stream(queues).flatMap(queue -> queue.unsent().stream()).toList();
    }

    long lastAnswerNanos(int shard) {
        return queueOf(shard).lastAnswerNanos();
    }

    /** Sends what has piled up, once there is a new link. */
    void resume() {
        Arrays.stream(queues).forEach(BatchQueue::resume);
    }

    void failed(Link via, int shard, Throwable cause) {
        if (availability.fail(via, shard, cause)) {
            // Each call that waits is now decided in memory, which must not hold up the client's own thread.
            Scheduler.runChore(() -> Arrays.stream(queues).forEach(BatchQueue::abandonIfDown));
        }
    }

    void stop() {
        availability.stop();
        Arrays.stream(queues).forEach(BatchQueue::abandonIfDown);
    }

    /** Makes the batch that follows the {@code earlier} ones, which are still in transit. */
    Batch batch(int shard, long sequence, List<Call> calls, List<Batch> earlier) {
        List<List<? extends Operation>> operations = new ArrayList<>(calls.size());
        calls.forEach(call -> operations.add(call.operations));
        Batch alone = new Batch(shard, node, sequence, clock.nodeNow(), operations, places.heldUnder(operations));
        return earlier.isEmpty() ? alone : alone.behind(earlier);
    }

    /** Is told of each batch's answers, in the server's order, as the batch leaves its queue. */
    void learn(Batch batch, List<Answer> answers) {
        Iterator<Answer> each = answers.iterator();
        for (List<? extends Operation> call : batch.calls()) {
            for (Operation operation : call) {
                Answer answer = each.next();
                places.learn(operation, answer);
                recent.learn(operation, answer);
            }
        }
        known.queue(batch, answers, isUp(batch.shard()));
    }

    /** Does the slower part of {@link #learn}, and then hands the answers out. */
    void deliver(Runnable handOut, boolean onOtherThread) {
        courier.deliver(
                () -> {
                    known.learnQueued();
                    handOut.run();
                },
                onOtherThread);
    }

    void answeredAfter(long nanos) {
        meters.roundTrip(nanos);
    }

    long stepNanos() {
        return stepNanos;
    }
}
