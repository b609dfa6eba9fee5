package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.policy.Key;
import java.time.Duration;
import java.util.Locale;

/** The server behind a {@link SharedStore}. It keeps one state for each key under each allowance's name. */
public interface Remote {

    /** Returns what the log calls the server within a sentence, such as "Redis" or "the database". */
    String name();

    /** Returns the {@link #name} for the start of a sentence. */
    default String capitalizedName() {
        return Character.toUpperCase(name().charAt(0)) + name().substring(1);
    }

    /** Returns the value of {@code rate-limit.store} that chooses this server. It is part of the meters' names. */
    default String storeType() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Returns into how many groups the states are divided. A server that is a cluster may keep each group on another node. */
    int shards();

    StateKey stateOf(String name, Key key);

    /**
     * Returns a state that no client has, and that is the same on nodes whose secrets differ.
     *
     * @param name up to 64 ASCII letters, digits, hyphens, underscores and slashes
     */
    StateKey internalState(String name, int shard);

    /** Returns a state with which to test a shard. */
    default StateKey probe(int shard) {
        return internalState("probe", shard);
    }

    /** Returns whether the application has stopped or paused its client, which is no outage. */
    boolean isPaused();

    /** Connects. This is the one method that may block, and a call that hangs is overtaken by further calls on other threads. */
    Link connect(StoreClock clock, Duration timeout);
}
