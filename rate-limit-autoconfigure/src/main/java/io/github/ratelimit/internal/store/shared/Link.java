package io.github.ratelimit.internal.store.shared;

import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.function.BooleanSupplier;

/** A connection to a {@link Remote} that never blocks its caller. After a failure it is closed, and a new one is opened. */
public interface Link extends AutoCloseable {

    /**
     * Runs a batch atomically, and returns an answer for each of its operations. A batch that the server has run before must not
     * run again, and gets its first answers. Any failure but {@link SendAgain} starts an outage.
     */
    CompletionStage<List<Answer>> run(Batch batch);

    /** Returns the fleet's live changes. They are first replaced by {@code text} if they are as {@code expected}. */
    CompletionStage<String> exchangeOverrides(String expected, String text);

    /** Returns whether a batch may hold the states of only one shard. */
    boolean isSharded();

    /** Returns what names the server that holds a shard now. Shards with equal servers fail together. */
    default Object serverOf(int shard) {
        return "";
    }

    /** Returns how many of a shard's batches may be in transit at once. With more than one, the server must heed {@link Batch.Overlap}. */
    default int mostInTransit(int shard) {
        return 1;
    }

    /** Returns how many round trips a batch for this shard may take. Each is given the timeout. */
    default int roundTripsOfBatch(int shard) {
        return 1;
    }

    /** Returns a test of whether the threads that write and read for this link have had a turn since now. */
    BooleanSupplier watchThreads();

    /** Returns false if the connection is known to be broken. */
    boolean isConnected();

    @Override
    void close();
}
