package io.github.ratelimit.internal.store.shared;

import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Calls that travel to the server together. The node and the sequence number tell the server whether it has run them before.
 *
 * @param calls each is one operation, or several reservations that are granted all or none
 * @param placesHeld the concurrency places that this node is sure to hold under the calls' states, before this batch
 * @param sentAtMicros by the node's clock
 */
public record Batch(
        int shard,
        long node,
        long sequence,
        long sentAtMicros,
        List<List<? extends Operation>> calls,
        Map<StateKey, Long> placesHeld,
        Overlap overlap) {

    /**
     * How a batch stands to the earlier ones that are still in transit, on a link that {@linkplain Link#mostInTransit allows those}.
     *
     * @param lane no two batches in transit have the same, so the server can keep one reply for each lane
     * @param previousLane the lane of the batch that must run just before this one, or -1 if that has been answered
     * @param placesAskedFor the places that those batches may add to {@code placesHeld}, which only the server knows yet
     */
    public record Overlap(int lane, int previousLane, Map<StateKey, Long> placesAskedFor) {

        static final Overlap NONE = new Overlap(0, -1, Map.of());

        public boolean hasPrevious() {
            return previousLane >= 0;
        }
    }

    /** Creates a batch that travels alone. */
    public Batch(
            int shard,
            long node,
            long sequence,
            long sentAtMicros,
            List<List<? extends Operation>> calls,
            Map<StateKey, Long> placesHeld) {
        this(shard, node, sequence, sentAtMicros, calls, placesHeld, Overlap.NONE);
    }

    /** Returns this batch as it follows others that are in transit. What they give back is certain, and what they take is not. */
    Batch behind(List<Batch> earlier) {
        BitSet lanes = new BitSet();
        Map<StateKey, Long> held = new HashMap<>(placesHeld);
        Map<StateKey, Long> askedFor = new HashMap<>();
        for (Batch batch : earlier) {
            lanes.set(batch.overlap().lane());
            batch.calls().forEach(call -> call.forEach(operation -> notePlaces(operation, held, askedFor)));
        }
        int previousLane = earlier.get(earlier.size() - 1).overlap().lane();
        return new Batch(
                shard,
                node,
                sequence,
                sentAtMicros,
                calls,
                held,
                new Overlap(lanes.nextClearBit(0), previousLane, askedFor));
    }

    private static void notePlaces(Operation operation, Map<StateKey, Long> held, Map<StateKey, Long> askedFor) {
        for (int i = 0; i < operation.limits().size(); i++) {
            if (!operation.limits().get(i).countsPlaces()) {
                continue;
            }
            if (operation instanceof Operation.Adjust adjust) {
                held.put(
                        operation.state(),
                        Math.max(
                                0,
                                held.getOrDefault(operation.state(), 0L)
                                        + adjust.changes().get(i)));
            } else if (operation instanceof Operation.Decide decide && decide.reserves()) {
                askedFor.merge(operation.state(), 1L, Long::sum);
            }
        }
    }

    /** Returns this batch as it is sent again once all before it have been answered. */
    Batch asFirst() {
        return overlap.hasPrevious()
                ? new Batch(
                        shard,
                        node,
                        sequence,
                        sentAtMicros,
                        calls,
                        placesHeld,
                        new Overlap(overlap.lane(), -1, overlap.placesAskedFor()))
                : this;
    }

    public Batch withOnly(List<List<? extends Operation>> someCalls) {
        return new Batch(shard, node, sequence, sentAtMicros, someCalls, placesHeld, overlap);
    }
}
