package io.github.ratelimit.internal.store;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.policy.Rate;
import org.jspecify.annotations.Nullable;

/**
 * One key's request for permits from an {@link Allowance}, and the store's answer to it. The store writes its answer into the
 * claim, which saves a decision two objects. Read the answer only once the store's future is complete.
 *
 * <p>A claim that was not taken may be put to the store again.
 */
public class Claim {

    private static final LimitStatus[] NO_MORE = {};

    private final Allowance allowance;
    private final Key key;
    private final long cost;
    private long maxWaitMicros;

    private long decidedAtMicros;
    private long blockedForMicros;
    private boolean storeDown;
    private boolean taken;

    // These sum the verdicts up, so that the usual questions need no loop.
    private boolean anyRefusal;
    private boolean anyDelay;

    // Most allowances have one limit, and then there is no array to make.
    private @Nullable LimitStatus firstStatus;
    private final @Nullable LimitStatus[] laterStatuses;

    public Claim(Allowance allowance, Key key, long cost) {
        int limits = allowance.limitCount;
        this.allowance = allowance;
        this.key = key;
        // Anything above the largest count is refused alike, and stays clear of overflow.
        this.cost = Math.min(cost, Rate.MAX_COUNT + 1);
        this.laterStatuses = limits > 1 ? new LimitStatus[limits - 1] : NO_MORE;
    }

    public final Allowance allowance() {
        return allowance;
    }

    public final Key key() {
        return key;
    }

    public final long cost() {
        return cost;
    }

    /** Returns how far ahead the store may book permits that are not free now. */
    public final long maxWaitMicros() {
        return maxWaitMicros;
    }

    public final void setMaxWait(long micros) {
        maxWaitMicros = micros;
    }

    /** Begins a store's answer, with the time by the store's own clock. A status for each limit must follow. */
    public final void answer(long decidedAtMicros, long blockedForMicros) {
        this.decidedAtMicros = decidedAtMicros;
        this.blockedForMicros = blockedForMicros;
        this.storeDown = false;
        this.anyRefusal = false;
        this.anyDelay = false;
    }

    /** Sets the status of one limit. A store marks a first refusal only once, so that mark outlasts a second answer. */
    public final void setStatus(int index, LimitStatus status) {
        LimitStatus earlier = index == 0 ? firstStatus : laterStatuses[index - 1];
        if (earlier != null && earlier.verdict.firstRefusal() && status.verdict.refuses()) {
            status.verdict = status.verdict.asFirstRefusal();
        }
        anyRefusal |= status.verdict.refuses();
        anyDelay |= status.verdict.delayMicros() > 0;
        if (index == 0) {
            firstStatus = status;
        } else {
            laterStatuses[index - 1] = status;
        }
    }

    public final void markTaken() {
        taken = true;
    }

    /** Notes that the store has taken the cost and given it back, as another claim of the call was refused. */
    public final void markGivenBack() {
        taken = false;
    }

    public final void markStoreDown() {
        storeDown = true;
    }

    /** Notes a block that began just after the store's answer. */
    public final void markBlocked(long micros) {
        blockedForMicros = Math.max(blockedForMicros, micros);
    }

    public final long decidedAtMicros() {
        return decidedAtMicros;
    }

    /** Returns how much longer the key is banned or blocked, or zero. */
    public final long blockedForMicros() {
        return blockedForMicros;
    }

    /** Returns whether the store could not be asked, and the policy refuses meanwhile. */
    public final boolean isStoreDown() {
        return storeDown;
    }

    /** Returns whether the store has charged the cost. A claim that fits is not taken if another one of its call does not. */
    public final boolean isTaken() {
        return taken;
    }

    /** Returns the number of statuses in the answer: one for each limit, in their order. */
    public final int size() {
        return firstStatus == null ? 0 : 1 + laterStatuses.length;
    }

    public final LimitStatus status(int index) {
        return requireNonNull(index == 0 ? firstStatus : laterStatuses[index - 1]);
    }

    /** Returns whether nothing under this allowance stands in the claim's way. */
    public final boolean fits() {
        return !anyRefusal && !storeDown && blockedForMicros == 0;
    }

    /** Returns whether the claim keeps its call from going ahead. */
    public final boolean refuses() {
        return !fits() && !allowance.isShadow();
    }

    /** Returns how long until the same claim would fit: zero if it does, {@link Micros#NEVER} if it cannot. */
    public final long retryAfterMicros() {
        long longest = storeDown ? Micros.SECOND : blockedForMicros;
        for (int i = 0; i < size(); i++) {
            longest = Math.max(longest, status(i).verdict.retryAfterMicros());
        }
        return longest;
    }

    /** Returns how long until all of the permits are free. A claim that is taken must wait that long. */
    public final long delayMicros() {
        long longest = 0;
        for (int i = 0; anyDelay && i < size(); i++) {
            longest = Math.max(longest, status(i).verdict.delayMicros());
        }
        return longest;
    }
}
