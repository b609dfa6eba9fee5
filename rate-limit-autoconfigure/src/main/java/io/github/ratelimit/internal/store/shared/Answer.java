package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.store.Claim;
import io.github.ratelimit.internal.store.Verdict;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * What the server said to one {@link Operation}. Its waits shrink as time passes, so it can answer the same question again.
 * Times and waits are in microseconds.
 *
 * @param time when the server decided, by the store's clock
 * @param sentAt when the batch left, by the node's clock
 * @param receivedAt when the answer came, by the node's clock
 * @param taken whether the cost was charged
 * @param resetStamp stands for the last reset of the state, so that a refund can tell whether there has been another since
 */
public record Answer(
        long cost,
        long time,
        long sentAt,
        long receivedAt,
        long blockedFor,
        boolean taken,
        long resetStamp,
        List<Count> counts) {

    /**
     * What the client has used of one limit.
     *
     * @param queueDelay how long until a leaky bucket's queue has room
     * @param newest as {@code Counter.newest} gives it
     * @param unannounced whether a refusal by this limit would be the first since the client was served
     */
    public record Count(
            Limit limit,
            long used,
            long delay,
            long queueDelay,
            long resetAfter,
            long refundToken,
            long newest,
            boolean unannounced) {

        /** Returns what is left of a wait. The wait for a concurrency place is a hint, which time does not shorten. */
        long left(long wait, long elapsed) {
            return limit.countsPlaces() ? wait : Math.max(0, wait - elapsed);
        }

        Verdict verdict(long cost, long maxWait, long elapsed) {
            return Verdict.of(limit, cost, left(delay, elapsed), left(queueDelay, elapsed), maxWait);
        }

        private Count with(long newUsed, boolean stillUnannounced) {
            return new Count(limit, newUsed, delay, queueDelay, resetAfter, refundToken, newest, stillUnannounced);
        }
    }

    /** Writes this answer into a claim that is made {@code elapsed} after it. */
    void writeTo(Claim claim, Operation.Decide question, long elapsed) {
        claim.answer(time + elapsed, Math.max(0, blockedFor - elapsed));
        for (int i = 0; i < counts.size(); i++) {
            claim.setStatus(i, new RemoteStatus(this, counts.get(i), question, elapsed));
        }
        if (taken) {
            claim.markTaken();
        }
    }

    List<Limit> limits() {
        return counts.stream().map(Count::limit).toList();
    }

    /** Returns whether the claim is still refused for a reason that only time, a refund or a reset can end. */
    boolean refusesAfter(long elapsed, long maxWait) {
        for (Count count : counts) {
            if (!count.limit().countsPlaces()
                    && count.verdict(cost, maxWait, elapsed).refuses()) {
                return true;
            }
        }
        return blockedFor > elapsed;
    }

    boolean allows(long maxWait) {
        return blockedFor == 0
                && counts.stream()
                        .noneMatch(count -> count.verdict(cost, maxWait, 0).refuses());
    }

    /** Returns whether a refusal would be some limit's first, which only the server can settle. */
    boolean wouldAnnounce(long maxWait) {
        for (Count count : counts) {
            if (count.unannounced() && count.verdict(cost, maxWait, 0).refuses()) {
                return true;
            }
        }
        return false;
    }

    /** Returns this answer as it stands once its refusals have been announced. */
    Answer announced(long maxWait) {
        return with(
                taken, count -> count.verdict(cost, maxWait, 0).refuses() ? count.with(count.used(), false) : count);
    }

    /** Returns this answer as it stands once its cost has been given back. */
    Answer undone() {
        return with(false, count -> count.with(count.used() - count.limit().weight(cost), false));
    }

    Answer withOnly(Predicate<Limit> kept) {
        List<Count> some =
                counts.stream().filter(count -> kept.test(count.limit())).toList();
        return new Answer(cost, time, sentAt, receivedAt, blockedFor, taken, resetStamp, some);
    }

    private Answer with(boolean stillTaken, UnaryOperator<Count> change) {
        return new Answer(
                cost,
                time,
                sentAt,
                receivedAt,
                blockedFor,
                stillTaken,
                resetStamp,
                counts.stream().map(change).toList());
    }
}
