package io.github.ratelimit.internal.engine;

import io.github.ratelimit.RateLimitEvent;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.store.Claim;
import io.github.ratelimit.internal.store.LimitStatus;
import io.github.ratelimit.internal.store.Store;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Tells the meters, the application and the log of one policy's decisions, once they are final. */
final class DecisionReporter {

    private final Limiter limiter;
    private final EventPublisher events;

    /** Null if the policy bans nobody. */
    private final @Nullable Bans bans;

    DecisionReporter(Limiter limiter, EventPublisher events, @Nullable Bans bans) {
        this.limiter = limiter;
        this.events = events;
        this.bans = bans;
    }

    void granted(Reservation reservation) {
        PlanAllowance allowance = reservation.planAllowance();
        if (!reservation.fits()) {
            countRefusal(reservation);
            return;
        }
        allowance
                .counter(reservation.wasDelayed() ? RequestCounts.Result.DELAYED : RequestCounts.Result.ALLOWED)
                .increment();
        if (!allowance.refundsByOutcome) {
            announceIfNewlyNear(reservation, reservation, reservation.cost());
        }
    }

    /** Completes once it is known whether the refusal has earned a ban, which is then marked on the reservation. */
    CompletableFuture<Void> refused(Reservation reservation, Waiter waiter) {
        countRefusal(reservation);
        return bans == null ? Store.DONE : bans.strike(reservation, waiter);
    }

    private void countRefusal(Reservation reservation) {
        reservation
                .planAllowance()
                .counter(limiter.policy().shadow() ? RequestCounts.Result.SHADOW_REFUSED : RequestCounts.Result.REFUSED)
                .increment();
        if (!reservation.isStoreDown()) {
            limiter.mostRefused.add(reservation.key(), reservation.client, reservation.decidedAtMicros());
        }
        announceFirstRefusals(reservation);
    }

    void announceFirstRefusals(Reservation reservation) {
        for (int i = 0; i < reservation.size(); i++) {
            LimitStatus status = reservation.status(i);
            if (status.verdict().firstRefusal()) {
                events.publish(RateLimitEvent.Type.REFUSED, reservation, status.limit());
            } else if (status.verdict().retryAfterMicros() == Micros.NEVER) {
                events.log(RateLimitEvent.Type.REFUSED, reservation, status.limit());
            }
        }
    }

    /** Publishes an event for each limit that {@code added} permits have taken past {@code warn-at}, by the counts in {@code after}. */
    void announceIfNewlyNear(Reservation reservation, Claim after, long added) {
        for (int i = 0; i < after.size(); i++) {
            LimitStatus status = after.status(i);
            long nearFrom = status.limit().nearFrom();
            if (status.used() >= nearFrom && status.used() - added < nearFrom && !status.isApproximate()) {
                events.publish(RateLimitEvent.Type.NEAR_LIMIT, reservation, status.limit());
            }
        }
    }
}
