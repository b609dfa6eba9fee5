package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.counter.Exact;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/** What the server last said of one client under one allowance. In an outage, the client starts from here. */
final class KnownClient {
    /** A balancer that spreads a client over two nodes sends so many calls in a row to one of them once in 128 times. */
    private static final int RUN_THAT_PROVES_SOLE_USE = 8;

    /** The last answer that told the client's counts. */
    final Answer latest;

    /** By the store's clock, or zero. */
    final long blockedUntil;

    /** If so, the counts hold all that this node has granted. Those that come in while it is catching up do not. */
    final boolean heardWhileUp;

    /** Whether forgetting the client would give it much: it is blocked, has calls in flight or has used half of a limit. */
    final boolean pressing;

    /** How many calls this node has charged since the count was empty, or zero once another node has charged one too. */
    private final int soleRun;

    /** Set once a fallback has taken these counts over. */
    volatile LocalFallback.@Nullable Start start;

    private KnownClient(Answer latest, long blockedUntil, boolean heardWhileUp, int soleRun) {
        this.latest = latest;
        this.blockedUntil = blockedUntil;
        this.heardWhileUp = heardWhileUp;
        this.soleRun = soleRun;
        this.pressing = blockedUntil > 0 || holdsMuch(latest);
    }

    /** Returns a client as an earlier process of this node left it. */
    static KnownClient restored(List<Debt> debts, long stoppedAt) {
        Map<String, Debt> latest = new HashMap<>();
        for (Debt debt : debts) {
            if (debt.expiresAt() > stoppedAt) {
                latest.merge(
                        debt.limit().counter(), debt, BinaryOperator.maxBy(Comparator.comparingLong(Debt::chargedAt)));
            }
        }
        List<Answer.Count> counts = latest.values().stream().map(Debt::asCount).toList();
        return new KnownClient(new Answer(0, stoppedAt, 0, 0, 0, false, 0, counts), 0, false, 0);
    }

    KnownClient withBlockUntil(long time) {
        return new KnownClient(latest, Math.max(blockedUntil, time), false, soleRun);
    }

    /** Returns what is left after a reset that spares the quotas. */
    KnownClient withoutRates() {
        return new KnownClient(latest.withOnly(limit -> !limit.isRate()), 0, false, 0);
    }

    /** Returns what is known after one more answer. */
    static KnownClient after(@Nullable KnownClient before, Operation operation, Answer answer, boolean serverUp) {
        long blockedUntil = answer.blockedFor() > 0 ? answer.time() + answer.blockedFor() : 0;
        if (before != null && before.knowsMoreThan(operation)) {
            return new KnownClient(before.latest, blockedUntil, false, before.soleRun);
        }
        return new KnownClient(answer, blockedUntil, serverUp, soleRunAfter(before, operation, answer));
    }

    /** A block or a renewal tells less than is known already. So does a reader with other limits than the client's. */
    private boolean knowsMoreThan(Operation operation) {
        return operation.limits().isEmpty()
                || (operation.onlyLooks() && !operation.limits().equals(latest.limits()));
    }

    /**
     * Only the node that charged an empty count can begin a run, and a count that grows by more than this node added ends it. So no
     * caller can make two nodes believe at once that each is its only one.
     */
    private static int soleRunAfter(@Nullable KnownClient before, Operation operation, Answer answer) {
        int longest = longestOf(operation.limits());
        if (longest < 0) {
            return 0;
        }
        Answer.Count count = answer.counts().get(longest);
        long added = Math.max(0, operation.changeTo(longest, answer));
        long earlier = count.used() - added;
        if (earlier <= 0) {
            return added > 0 ? 1 : 0;
        }
        if (before == null || before.soleRun == 0 || earlier > before.stillHeld(count.limit(), answer.time())) {
            return 0;
        }
        return Math.min(RUN_THAT_PROVES_SOLE_USE, before.soleRun + (added > 0 ? 1 : 0));
    }

    /** Returns the most that can be left at that time of what the last answer counted for a limit. */
    private long stillHeld(Limit limit, long time) {
        for (Answer.Count count : latest.counts()) {
            if (count.limit().counter().equals(limit.counter())) {
                long drained = limit.isBucket()
                        ? Exact.quotient(
                                Math.max(0, time - latest.time()), count.limit().count(), 0, limit.period())
                        : 0;
                return time < expiryOf(count) ? count.used() - drained : 0;
            }
        }
        return 0;
    }

    /** Calls in flight have no known end, and an hour covers nearly all. */
    long expiryOf(Answer.Count count) {
        Limit limit = count.limit();
        if (limit.countsPlaces()) {
            return latest.time() + Micros.HOUR;
        }
        return limit.isBucket()
                ? latest.time() + Exact.quotient(count.used(), limit.period(), 0, Math.max(1, limit.count()))
                : limit.expiryOf(latest.time());
    }

    /** Returns the index of the rate or quota that remembers longest, or -1 if there is none. */
    private static int longestOf(List<Limit> limits) {
        int longest = -1;
        for (int i = 0; i < limits.size(); i++) {
            if (!limits.get(i).countsPlaces()
                    && (longest < 0
                            || limits.get(i).period() > limits.get(longest).period())) {
                longest = i;
            }
        }
        return longest;
    }

    /** Returns whether all that the client has used, and that still counts, went through this node. */
    boolean usesThisNodeAlone(long now) {
        return soleRun >= RUN_THAT_PROVES_SOLE_USE
                && now < expiryOf(latest.counts().get(longestOf(latest.limits())));
    }

    /** Returns whether the client had too little of a limit left for that cost, and none of it has come free since. */
    boolean isStillSpent(Limit limit, long cost, long now) {
        return latest.counts().stream()
                .anyMatch(count -> count.limit().counter().equals(limit.counter())
                        && count.used() > limit.highestUseFor(cost)
                        && now < latest.time() + count.resetAfter());
    }

    /** Returns the time from which none of the counts holds anything. */
    long countsUntil() {
        return latest.counts().stream()
                .filter(count -> count.used() > 0)
                .mapToLong(this::expiryOf)
                .max()
                .orElse(0);
    }

    private static boolean holdsMuch(Answer answer) {
        for (Answer.Count count : answer.counts()) {
            if (count.used() > 0
                    && (count.limit().countsPlaces()
                            || 2 * count.used() >= count.limit().capacity())) {
                return true;
            }
        }
        return false;
    }

    /** Returns about what this takes of the heap, with its key and its entry in a cache. */
    int bytes() {
        return 400 + 120 * latest.counts().size();
    }
}
