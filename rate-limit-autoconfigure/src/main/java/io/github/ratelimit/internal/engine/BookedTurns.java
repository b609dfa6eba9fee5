package io.github.ratelimit.internal.engine;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/**
 * The turns in buckets for which this node's callers are waiting. A bucket takes a turn back only if it is the last one booked, as
 * later turns keep their times. So a turn that is given up is kept here until those behind it are given up too, and they are then
 * refunded from the last to the first. Thread-safe.
 */
final class BookedTurns {

    private record Bucket(String name, Key key) {}

    /** One caller's turn. */
    static final class Turn {

        private final Reservation reservation;
        private final long dueAtMicros;
        private final long arrival;
        private boolean givenUp;

        private Turn(Reservation reservation, long arrival) {
            this.reservation = reservation;
            this.dueAtMicros = reservation.decidedAtMicros() + reservation.waitMicros();
            this.arrival = arrival;
        }

        private Bucket bucket() {
            return new Bucket(reservation.allowance().name(), reservation.key());
        }
    }

    private final Map<Bucket, TreeSet<Turn>> queues = new HashMap<>();
    private long arrivals;

    /** Notes those of the granted reservations that must wait for a bucket. */
    synchronized List<Turn> add(List<Reservation> granted) {
        List<Turn> turns = new ArrayList<>(1);
        for (Reservation reservation : granted) {
            if (reservation.waitMicros() > 0
                    && reservation.allowance().limits().stream().anyMatch(Limit::isBucket)) {
                Turn turn = new Turn(reservation, arrivals++);
                queues.computeIfAbsent(
                                turn.bucket(),
                                bucket -> new TreeSet<>(Comparator.comparingLong((Turn each) -> each.dueAtMicros)
                                        .thenComparingLong(each -> each.arrival)))
                        .add(turn);
                turns.add(turn);
            }
        }
        return turns;
    }

    /** Ends a wait. The refunds are made under this object's lock, so they reach the store in their order. */
    synchronized void remove(Turn turn, boolean givenUp) {
        TreeSet<Turn> queue = requireNonNull(queues.get(turn.bucket()));
        if (givenUp && turn.reservation.refundAllButBuckets()) {
            turn.givenUp = true;
        } else {
            queue.remove(turn);
            // Turns ahead of this one have passed unused.
            // A bucket that did not make them wait can still take its part back.
            while (!givenUp
                    && !queue.isEmpty()
                    && queue.first().givenUp
                    && queue.first().dueAtMicros <= turn.dueAtMicros) {
                requireNonNull(queue.pollFirst()).reservation.refundBuckets();
            }
        }
        while (!queue.isEmpty() && queue.last().givenUp) {
            requireNonNull(queue.pollLast()).reservation.refundBuckets();
        }
        if (queue.isEmpty()) {
            queues.remove(turn.bucket());
        }
    }
}
