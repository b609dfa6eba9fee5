package io.github.ratelimit.internal.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Knows which server takes the writes for each shard. */
interface Masters extends AutoCloseable {

    /** Returns null if no server does. */
    @Nullable
    Address of(int shard);

    /** Completes once the masters are known. */
    default CompletableFuture<?> find() {
        return completedFuture(this);
    }

    /** Learns from a redirection where a shard is now. */
    default void moved(int shard, Address to) {}

    /** Looks for the masters again, as one could not be reached. */
    default void doubt() {}

    @Override
    default void close() {}
}
