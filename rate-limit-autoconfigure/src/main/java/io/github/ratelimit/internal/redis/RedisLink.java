package io.github.ratelimit.internal.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.internal.store.shared.Answer;
import io.github.ratelimit.internal.store.shared.Batch;
import io.github.ratelimit.internal.store.shared.Link;
import io.github.ratelimit.internal.store.shared.Operation;
import io.github.ratelimit.internal.store.shared.SendAgain;
import io.github.ratelimit.internal.store.shared.StateKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;

/**
 * The connections to Redis, on which a batch is one script call.
 *
 * <p>While a Cluster moves a hash slot, some of its keys are on the old master and some on the new, and neither runs a script
 * that names a key which it lacks. A batch for that slot then runs in parts, one for each state. Each names only its state's key,
 * and so is always served by one of the two.
 */
final class RedisLink implements Link {

    /** Each needs a key for its reply. */
    private static final int LANES = 16;

    /** One finds the slot moving, the note and the part may each be redirected, and the new master needs a connection and the script. */
    private static final int ROUND_TRIPS_IN_PARTS = 8;

    private final Client client;
    private final Router router;
    private final KeyLayout layout;
    private final BatchCodec codec;
    private final boolean sharded;

    /** The shards whose last batch ran in parts. */
    private final Set<Integer> moving = ConcurrentHashMap.newKeySet();

    RedisLink(Client client, Router router, KeyLayout layout, BatchCodec codec, boolean sharded) {
        this.client = client;
        this.router = router;
        this.layout = layout;
        this.codec = codec;
        this.sharded = sharded;
    }

    @Override
    public CompletionStage<List<Answer>> run(Batch batch) {
        return send(batch, Script.BATCH, codec.encode(batch))
                .thenCompose(reply -> answersOf(batch, reply))
                .exceptionallyCompose(
                        failure -> isSlotMoving(failure) ? runInParts(batch) : CompletableFuture.failedFuture(failure));
    }

    private CompletableFuture<List<Answer>> answersOf(Batch batch, byte[] reply) {
        if (BatchCodec.isTooEarly(reply)) {
            return CompletableFuture.failedFuture(SendAgain.afterReply("A batch overtook another"));
        }
        if (BatchCodec.isNoteOfParts(reply, batch)) {
            return runInParts(batch);
        }
        if (!moving.isEmpty()) {
            moving.remove(batch.shard());
        }
        return completedFuture(codec.decode(batch, reply));
    }

    private CompletableFuture<byte[]> send(Batch batch, Script script, BatchCodec.Request request) {
        return router.run(batch.shard(), script, request.keys(), request.argument());
    }

    private static boolean isSlotMoving(Throwable failure) {
        String code = Replies.errorCode(failure);
        return code.equals("TRYAGAIN") || code.equals("ASK");
    }

    /** First finds out whether the batch has run whole, and otherwise leaves a note that keeps it from doing so later. */
    private CompletableFuture<List<Answer>> runInParts(Batch batch) {
        moving.add(batch.shard());
        if (batch.overlap().hasPrevious()) {
            return CompletableFuture.failedFuture(SendAgain.afterReply("A hash slot is moving"));
        }
        return send(batch, Script.NOTE_PARTS, codec.encodeNoteOfParts(batch))
                .thenCompose(reply -> BatchCodec.isNoteOfParts(reply, batch)
                        ? runParts(batch)
                        : completedFuture(codec.decode(batch, reply)));
    }

    /** In a cluster no call reserves under two states, so its operations need not stay together. */
    private CompletableFuture<List<Answer>> runParts(Batch batch) {
        List<Operation> operations =
                batch.calls().stream().<Operation>flatMap(List::stream).toList();
        Map<StateKey, List<List<? extends Operation>>> calls = new HashMap<>();
        operations.forEach(operation -> calls.computeIfAbsent(operation.state(), state -> new ArrayList<>())
                .add(List.of(operation)));
        Map<StateKey, CompletableFuture<Iterator<Answer>>> answers = new HashMap<>();
        calls.forEach((state, own) -> {
            Batch part = batch.withOnly(own);
            answers.put(
                    state,
                    send(part, Script.BATCH, codec.encodePart(part))
                            .thenApply(reply -> codec.decode(part, reply).iterator()));
        });
        return CompletableFuture.allOf(answers.values().toArray(CompletableFuture<?>[]::new))
                .thenApply(answered -> operations.stream()
                        .map(operation -> requireNonNull(answers.get(operation.state()))
                                .join()
                                .next())
                        .toList());
    }

    @Override
    public CompletionStage<String> exchangeOverrides(String expected, String text) {
        byte[][] key = {layout.liveChanges().getBytes(UTF_8)};
        byte[] argument = (expected.equals(text) ? "" : expected.length() + ":" + expected + text).getBytes(ISO_8859_1);
        // A second try gets past a redirection or a broken connection, and replaces nothing twice.
        return router.run(0, Script.TEXT, key, argument)
                .exceptionallyCompose(failure -> router.run(0, Script.TEXT, key, argument))
                .thenApply(reply -> new String(reply, ISO_8859_1));
    }

    @Override
    public boolean isSharded() {
        return sharded;
    }

    /** A moving slot needs two masters. If the one that takes it over fails, the other's shards are none the worse. */
    @Override
    public Object serverOf(int shard) {
        return moving.contains(shard) ? "the moving hash slot " + KeyLayout.slotOf(shard) : router.serverOf(shard);
    }

    @Override
    public int mostInTransit(int shard) {
        return client.pipelines() && !moving.contains(shard) ? LANES : 1;
    }

    @Override
    public int roundTripsOfBatch(int shard) {
        return moving.contains(shard) ? ROUND_TRIPS_IN_PARTS : 1;
    }

    @Override
    public BooleanSupplier watchThreads() {
        return client.watchThreads();
    }

    @Override
    public boolean isConnected() {
        return router.isConnected();
    }

    @Override
    public void close() {
        router.close();
    }
}
