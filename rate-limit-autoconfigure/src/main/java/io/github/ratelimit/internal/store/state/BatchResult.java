package io.github.ratelimit.internal.store.state;

import io.github.ratelimit.internal.store.shared.Batch;
import io.github.ratelimit.internal.store.shared.StateKey;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a batch makes of the stored bytes of its states.
 *
 * @param changes the states that must be written
 * @param mustBeDurable whether the changes must be on disk before the batch is answered
 */
public record BatchResult(Reply reply, List<Change> changes, boolean mustBeDurable) {

    /** A state's new bytes, and how long it is until they equal a new key's. */
    @SuppressWarnings("ArrayRecordComponent") // It is only passed on.
    public record Change(StateKey state, byte[] bytes, long lifetimeMicros) {}

    /**
     * Runs a batch.
     *
     * @param serverTime empty if the sender's clock rules
     * @param stored gives a state's bytes, or null for a new key
     * @param onUnreadable is told of bytes that cannot be read, and why. They count as a new key's, and are replaced
     */
    public static BatchResult of(
            Batch batch,
            OptionalLong serverTime,
            Function<StateKey, byte @Nullable []> stored,
            BiConsumer<StateKey, String> onUnreadable) {
        long now = serverTime.orElse(batch.sentAtMicros());
        Map<StateKey, KeyState> states = new HashMap<>();
        Set<StateKey> unused = new HashSet<>();
        for (StateKey key : statesOf(batch)) {
            long places = batch.placesHeld().getOrDefault(key, 0L);
            KeyState state = new KeyState(batch.node(), places);
            try {
                byte[] bytes = stored.apply(key);
                if (bytes != null) {
                    state.restore(bytes);
                }
                if (state.freshAt() <= now) {
                    unused.add(key);
                }
            } catch (IllegalArgumentException e) {
                onUnreadable.accept(key, String.valueOf(e.getMessage()));
                state = new KeyState(batch.node(), places);
            }
            if (serverTime.isPresent()) {
                state.recallFromFuture(now);
            }
            states.put(key, state);
        }

        BatchRun run = new BatchRun(batch, now, states);
        Reply reply = run.run();

        List<Change> changes = new ArrayList<>(states.size());
        states.forEach((key, state) -> {
            long lifetime = Math.max(now, state.freshAt()) - now;
            byte[] bytes = state.save(now);
            boolean stillUnused = lifetime == 0 && unused.contains(key);
            if (!stillUnused && !Arrays.equals(bytes, stored.apply(key))) {
                changes.add(new Change(key, bytes, lifetime));
            }
        });
        return new BatchResult(reply, changes, run.mustBeDurable());
    }

    /** Returns the states that a batch reads, and may change. */
    public static Set<StateKey> statesOf(Batch batch) {
        Set<StateKey> states = new HashSet<>();
        batch.calls().forEach(call -> call.forEach(operation -> states.add(operation.state())));
        return states;
    }
}
