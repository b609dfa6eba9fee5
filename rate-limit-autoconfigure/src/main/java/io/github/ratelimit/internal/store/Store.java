package io.github.ratelimit.internal.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.internal.policy.Key;
import java.util.List;
import java.util.SortedSet;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what each key has used under each policy. No method blocks, and no future fails because a remote store does. A future
 * may complete on a thread that must not be held up, such as a Redis client's. Thread-safe.
 */
public interface Store extends AutoCloseable {

    /** What a store returns when it has its answer at once. */
    CompletableFuture<Void> DONE = completedFuture(null);

    /**
     * Answers each claim, and takes the cost of all that fit, or of none if any {@linkplain Claim#refuses refuses}. No two of
     * the claims have the same name and key.
     */
    CompletableFuture<Void> reserve(List<? extends Claim> claims);

    default CompletableFuture<Void> reserve(Claim claim) {
        return reserve(List.of(claim));
    }

    /** Answers a claim as {@link #reserve} would, and changes nothing. */
    CompletableFuture<Void> read(Claim claim);

    /** Makes a change. This node's later calls see it, even those that do not wait for the future. */
    CompletableFuture<Void> apply(Mutation mutation);

    /** Returns whether other nodes use this store too, and it outlasts them. */
    default boolean isShared() {
        return false;
    }

    /** Returns false while any part of a shared store is out of reach, and this node decides by what it knows itself. */
    default boolean isUp() {
        return true;
    }

    /** Tells a shared store which counters a policy has on this node. Nodes that have other ones do not share its counts. */
    default void declare(String policy, SortedSet<String> counters) {}

    /** As {@link #isUp()}, for one key under one allowance's name. A failed shard of a cluster leaves the other keys shared. */
    default boolean isUp(String name, Key key) {
        return isUp();
    }

    /** Returns where a fleet keeps its live changes to policies, or null if this store serves one process. */
    default @Nullable OverrideStore liveChanges() {
        return null;
    }

    /** Returns the counters held in this process: one for each key under each limit. */
    long keysHeld();

    /** Returns how often a new key found no room for a counter of its own. */
    long overflows();

    /** Does the store's housekeeping. Called about once a second, by one background thread at a time. */
    void maintain();

    @Override
    void close();
}
