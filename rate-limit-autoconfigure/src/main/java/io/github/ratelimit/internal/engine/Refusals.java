package io.github.ratelimit.internal.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.store.Store;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Turns the reservations of a lease that has failed into its {@link Refusal}. */
final class Refusals {

    private Refusals() {}

    /**
     * Reports the reservations that did not fit, and describes the refusal.
     *
     * @param told the reservations that the caller may be told of, at least one
     * @param kept those whose permits stay charged. The wait must leave room for them too
     */
    static CompletableFuture<@Nullable Refusal> conclude(
            Waiter waiter, List<Reservation> told, List<Reservation> kept, long leastRetryMicros, long waitedMicros) {
        CompletableFuture<Void> pending = Store.DONE;
        for (Reservation reservation : told) {
            pending = reservation.refuses() ? both(pending, reservation.report(waiter)) : pending;
        }
        List<Reservation> nextCalls = new ArrayList<>(0);
        for (Reservation reservation : kept) {
            if (hasUsedUpALimit(reservation)) {
                Reservation next = new Reservation(
                        reservation.planAllowance(), reservation.key(), reservation.client, reservation.cost());
                next.setMaxWait(reservation.maxWaitMicros());
                nextCalls.add(next);
                pending =
                        both(pending, next.planAllowance().limiter.engine.store.read(next));
            }
        }
        return waiter.then(pending, answered -> {
            long retry = leastRetryMicros;
            for (Reservation next : nextCalls) {
                retry = Math.max(retry, next.retryHintMicros());
            }
            return completedFuture(describe(told, retry, waitedMicros));
        });
    }

    private static CompletableFuture<Void> both(CompletableFuture<Void> one, CompletableFuture<Void> other) {
        return one.isDone() ? other : CompletableFuture.allOf(one, other);
    }

    private static boolean hasUsedUpALimit(Reservation kept) {
        for (int i = 0; i < kept.size() && !kept.allowance().isShadow(); i++) {
            Limit limit = kept.status(i).limit();
            if (!limit.countsPlaces() && kept.status(i).used() > limit.highestUseFor(kept.cost())) {
                return true;
            }
        }
        return false;
    }

    static Refusal describe(List<Reservation> told, long leastRetryMicros, long waitedMicros) {
        Reservation cause = causeAmong(told);
        List<String> policy = List.of(cause.policy().name());
        if (cause.refuses() && cause.planAllowance().effective.blocked()) {
            return new Refusal(
                    Refusal.Reason.CLIENT_BLOCKED, "This client is blocked.", Micros.NEVER, policy, List.of());
        }
        long retry = Math.max(leastRetryMicros, cause.retryHintMicros());
        if (cause.isStoreDown()) {
            return Refusal.of(
                    Refusal.Reason.UNAVAILABLE,
                    "The rate limit cannot be checked right now.",
                    retry,
                    policy,
                    List.of());
        }
        List<LimitReport> reports = new ArrayList<>(2);
        told.forEach(reservation -> LimitReport.addAll(reservation, waitedMicros, reports));
        List<String> violated = new ArrayList<>(1);
        LimitReport longest = null;
        for (LimitReport report : reports) {
            if (report.violated()) {
                violated.add(report.limit().name());
                longest = longest == null || report.resetIn() > longest.resetIn() ? report : longest;
            }
        }
        return Refusal.of(
                Refusal.Reason.LIMIT_REACHED,
                explain(cause, longest),
                retry,
                violated.isEmpty() ? policy : violated,
                reports);
    }

    /** Returns a blocked client's reservation, or else the one with the longest wait. None refuses if the caller gave up waiting. */
    private static Reservation causeAmong(List<Reservation> told) {
        Reservation cause = told.get(told.size() - 1);
        for (Reservation each : told) {
            if (each.refuses()
                    && (!cause.refuses()
                            || each.retryHintMicros() > cause.retryHintMicros()
                            || each.planAllowance().effective.blocked())) {
                cause = each;
            }
        }
        return cause;
    }

    private static String explain(Reservation cause, @Nullable LimitReport violated) {
        if (cause.blockedForMicros() > 0) {
            return "Shut out for now.";
        }
        if (violated == null) {
            return "Not admitted.";
        }
        for (int i = 0; i < cause.size(); i++) {
            if (cause.status(i).isApproximate() && cause.status(i).limit().isQuota()) {
                return "There is no room to count a new client's quota.";
            }
        }
        if (cause.isProvisional()) {
            return violated.limit().description()
                    + " cannot be checked in full right now, and this server's part of it is used up.";
        }
        return violated.limit().description()
                + (violated.resetIn() == Micros.NEVER ? " leaves no room for this request." : cause.reachedText());
    }
}
