package io.github.ratelimit.internal.engine;

import io.github.ratelimit.Decision;
import io.github.ratelimit.Usage;
import io.github.ratelimit.internal.policy.CountedOutcomes;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.policy.Outcome;
import io.github.ratelimit.internal.policy.Policy;
import io.github.ratelimit.internal.store.Claim;
import io.github.ratelimit.internal.store.LimitStatus;
import io.github.ratelimit.internal.store.Store;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One policy's decision on one call: a {@link Claim} that knows its policy and its client. Every decision is one of these, whether
 * a filter, an annotation or code asked for it. Once it is granted, any thread may settle or end it.
 */
public class Reservation extends Claim implements Decision {

    /** What a caller is told to wait where calls in flight may soon give their permits back. */
    private static final long SHORT_HINT_MICROS = Micros.SECOND;

    /** What a caller is told to wait at most where an outage has refused it. Its limit may have room once the store is back. */
    private static final long OUTAGE_HINT_MICROS = 10 * Micros.SECOND;

    final ResolvedClient client;

    /** Made when the reservation is first settled or ended. Most never are. */
    private volatile @Nullable Charge charge;

    Reservation(PlanAllowance allowance, Key key, ResolvedClient client, long cost) {
        super(allowance, key, cost);
        this.client = client;
    }

    public static void checkCost(long cost) {
        if (cost < 0) {
            throw new IllegalArgumentException("A cost cannot be negative: " + cost);
        }
    }

    final PlanAllowance planAllowance() {
        return (PlanAllowance) allowance();
    }

    public final Policy policy() {
        return planAllowance().limiter.policy();
    }

    /** Asks the store once, for a call from code that will not wait and so needs no {@link Lease}. {@link #report} follows. */
    public final CompletableFuture<Void> reserveNow() {
        if (!planAllowance().usesStore) {
            return Store.DONE;
        }
        Store store = planAllowance().limiter.engine.store;
        return FormerQuotas.mayHave(this)
                ? FormerQuotas.move(this).thenCompose(moved -> store.reserve(this))
                : store.reserve(this);
    }

    /** Counts the final decision in the meters, publishes the events of any line that it crossed, and may ban its key. */
    public final CompletableFuture<Void> report(Waiter waiter) {
        if (refuses()) {
            return planAllowance().limiter.reporter.refused(this, waiter);
        }
        reportGranted();
        return Store.DONE;
    }

    /** As {@link #report}, for a reservation that let its call go ahead. It need not have fitted, in shadow mode. */
    void reportGranted() {
        planAllowance().limiter.reporter.granted(this);
    }

    /** Returns whether refusals of this reservation count toward a ban. */
    boolean earnsBans() {
        return true;
    }

    /** Returns whether a caller is told of these limits only when they refuse it. */
    boolean isDiscreet() {
        return policy().countsOnlyFailures() || key().equals(Key.GLOBAL);
    }

    /** Returns what follows a limit's description in the message of a refusal. */
    String reachedText() {
        return " reached.";
    }

    /** Returns how long a granted call must wait for the permits that were booked for it. */
    final long waitMicros() {
        return allowance().isShadow() ? 0 : delayMicros();
    }

    boolean wasDelayed() {
        return waitMicros() > 0;
    }

    /** Returns when to tell a refused caller to come back. That is sooner than the store says if calls in flight may free permits. */
    final long retryHintMicros() {
        long longest = isStoreDown() ? retryAfterMicros() : blockedForMicros();
        for (int i = 0; i < size(); i++) {
            longest = Math.max(longest, retryHintMicros(status(i)));
        }
        return longest;
    }

    final long retryHintMicros(LimitStatus status) {
        long retry = status.verdict().retryAfterMicros();
        if (isRefusedByCallsInFlight(status)) {
            return Math.min(retry, SHORT_HINT_MICROS);
        }
        return status.isProvisional() ? Math.min(retry, OUTAGE_HINT_MICROS) : retry;
    }

    /** Returns how long until a refused call could go ahead without a booking. */
    final long untilFreeMicros() {
        return isProvisional() ? retryHintMicros() : Math.max(retryHintMicros(), delayMicros());
    }

    /** Returns whether an outage of the store is all that refuses the call. */
    final boolean isProvisional() {
        boolean any = false;
        for (int i = 0; i < size(); i++) {
            if (status(i).verdict().refuses() && !status(i).isProvisional()) {
                return false;
            }
            any |= status(i).isProvisional();
        }
        return any;
    }

    /** Returns whether a limit would allow the call if the calls in flight ended, and gave back what they may. */
    final boolean isRefusedByCallsInFlight(LimitStatus status) {
        if (!planAllowance().holdsPlaces || status.verdict().retryAfterMicros() == Micros.NEVER) {
            return false;
        }
        if (status.limit().countsPlaces()) {
            return true;
        }
        // The count of places is the last limit.
        long inFlight = status(size() - 1).used();
        return planAllowance().refundsByOutcome
                && inFlight > 0
                && status.used() - (double) inFlight * cost() <= status.limit().highestUseFor(cost());
    }

    /** Ends the reservation as its policy's {@code count} says for this outcome. */
    final void close(Outcome outcome) {
        CountedOutcomes count = policy().count();
        if (count == null) {
            keep();
        } else if (!count.includes(outcome)) {
            refund();
        } else if (isTaken() && charge().end(Charge.Ending.KEPT)) {
            planAllowance().limiter.reporter.announceIfNewlyNear(this, this, cost());
        }
    }

    /** Frees the call's place, and keeps its permits. */
    final void keep() {
        if (isTaken() && planAllowance().holdsPlaces) {
            charge().end(Charge.Ending.KEPT);
        }
    }

    /** Frees the call's place, and gives its permits back. */
    final void refund() {
        if (isTaken()) {
            charge().end(Charge.Ending.REFUNDED);
        }
    }

    /** As {@link #refund}, but the buckets keep their permits until {@link #refundBuckets}. Returns false if it had ended already. */
    final boolean refundAllButBuckets() {
        return charge().end(Charge.Ending.REFUNDED, limit -> !limit.isBucket());
    }

    final void refundBuckets() {
        charge().refundBuckets();
    }

    final void refundQuota() {
        if (isTaken()) {
            charge().refundQuota();
        }
    }

    final boolean wasRefunded() {
        Charge made = charge;
        return made != null && made.wasRefunded();
    }

    @Override
    public final void settle(long realCost) {
        checkCost(realCost);
        if (isTaken()) {
            charge().settle(Math.min(Math.max(0, realCost - prepaid()), Limit.BOUNDLESS));
        }
    }

    /** Returns what the call has paid in instalments before this reservation. */
    long prepaid() {
        return 0;
    }

    private synchronized Charge charge() {
        Charge made = charge;
        if (made == null) {
            made = new Charge(this);
            charge = made;
        }
        return made;
    }

    @Override
    public final boolean allowed() {
        return !refuses();
    }

    @Override
    public final long remaining() {
        long least = isStoreDown() || blockedForMicros() > 0 ? 0 : Long.MAX_VALUE;
        for (int i = 0; i < size(); i++) {
            LimitStatus status = status(i);
            if (!status.limit().hidden()) {
                least = Math.min(least, status.limit().remaining(status.used(), maxWaitMicros()));
            }
        }
        return least;
    }

    @Override
    public final Duration retryAfter() {
        return refuses() ? Micros.toDuration(untilFreeMicros()) : Duration.ZERO;
    }

    @Override
    public final List<Usage> limits() {
        List<Usage> usage = new ArrayList<>(size());
        for (int i = 0; i < size(); i++) {
            LimitStatus status = status(i);
            Limit limit = status.limit();
            if (!limit.hidden()) {
                long resetsAt = limit.isQuota()
                        ? limit.windowEnd(decidedAtMicros())
                        : decidedAtMicros() + status.resetAfterMicros();
                usage.add(new Usage(limit.name(), limit.shown(), status.used(), Micros.toInstant(resetsAt)));
            }
        }
        return List.copyOf(usage);
    }

    @Override
    public final String toString() {
        return "Decision[policy=" + policy().name() + ", allowed=" + allowed() + ", remaining=" + remaining()
                + ", retryAfter=" + retryAfter() + "]";
    }
}
