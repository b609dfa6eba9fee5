package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.counter.Exact;
import io.github.ratelimit.internal.policy.Limit;
import java.util.List;

/** One thing for the server to do to one state. It holds a digest and no {@link Key}, because it may wait out an outage. */
public sealed interface Operation {

    StateKey state();

    /** Returns the limits that the answer must cover. */
    default List<Limit> limits() {
        return List.of();
    }

    /** Returns the permits that this added to the limit at that index, given its answer. A refund is below zero. */
    default long changeTo(int index, Answer answer) {
        return 0;
    }

    /** Returns whether this only asks for usage. */
    default boolean onlyLooks() {
        return false;
    }

    /** What a {@link Decide} may change. */
    enum Mode {
        /** It takes the cost, unless it or another operation of its call is refused. */
        RESERVE,
        /** The same, but its own refusal does not stop the others. */
        RESERVE_IN_SHADOW,
        /** Nothing. */
        READ
    }

    /** Judges a claim. It is of no use once its caller has stopped waiting, whereas any other operation is delivered late. */
    record Decide(StateKey state, List<Limit> limits, long cost, long maxWaitMicros, Mode mode) implements Operation {

        /** Returns a decision that asks for nothing. It renews this node's places if a limit counts those. */
        static Decide touch(StateKey state, List<Limit> limits) {
            return new Decide(state, limits, 0, 0, Mode.READ);
        }

        boolean reserves() {
            return mode != Mode.READ;
        }

        @Override
        public long changeTo(int index, Answer answer) {
            return answer.taken() ? limits.get(index).weight(cost) : 0;
        }

        @Override
        public boolean onlyLooks() {
            return mode == Mode.READ && cost == 0;
        }

        Decide asRead() {
            return new Decide(state, limits, cost, maxWaitMicros, Mode.READ);
        }

        /** Returns the operation that gives back all that this one took. */
        Adjust undo(Answer taken) {
            return new Adjust(
                    state,
                    limits,
                    limits.stream().map(limit -> -limit.weight(cost)).toList(),
                    taken);
        }
    }

    /** Charges more permits to each limit, or refunds a negative number of them from the charge that got that answer. */
    record Adjust(StateKey state, List<Limit> limits, List<Long> changes, Answer charge) implements Operation {
        @Override
        public long changeTo(int index, Answer answer) {
            return changes.get(index);
        }
    }

    /**
     * Adds what was used in an outage to each limit, as {@code Counter.takeInPast} does. A negative change is a refund, and is dropped
     * if the count has been reset since the time of the charge.
     */
    record CatchUp(StateKey state, List<Limit> limits, List<Long> changes, long chargedAtMicros) implements Operation {
        @Override
        public long changeTo(int index, Answer answer) {
            return changes.get(index);
        }

        /** Returns the token that the charge would have got from the server. */
        public long refundToken(Limit limit) {
            if (limit.isBucket()) {
                return chargedAtMicros
                        + Exact.quotient(limit.capacity(), limit.period(), 0, Math.max(1, limit.count()));
            }
            return limit.kind() == Limit.Kind.SLIDING_LOG ? chargedAtMicros : limit.windowEnd(chargedAtMicros);
        }

        /** Returns the charge's reset stamp. A reset's stamp is its time, so the time just before the charge serves. */
        public long resetStamp() {
            return chargedAtMicros - 1;
        }
    }

    /** Blocks the client until a time on this node's clock. */
    record Block(StateKey state, long untilMicros) implements Operation {}

    record Reset(StateKey state, boolean includeQuota) implements Operation {}
}
