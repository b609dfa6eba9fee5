package io.github.ratelimit.internal.engine;

import io.github.ratelimit.internal.policy.Algorithm;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.policy.Rate;
import io.github.ratelimit.internal.store.Allowance;
import io.github.ratelimit.internal.store.Claim;
import io.github.ratelimit.internal.store.LimitStatus;
import io.github.ratelimit.internal.store.Mutation;
import io.github.ratelimit.internal.store.Store;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Migrates the quotas that the first release stored under another spelling of their key: it counted {@code 07} apart from
 * {@code 7}. A store holds only digests, so a count can move only when its spelling is seen again.
 */
final class FormerQuotas {

    /** Lets one caller at a time move a count, in a whole fleet. Two would each add it. */
    private static final List<Limit> ONE_MOVER =
            List.of(Limit.ofRate("former", Algorithm.SLIDING_LOG, new Rate(1, 10 * Micros.SECOND), 1, 0, 1));

    private FormerQuotas() {}

    static boolean mayHave(Reservation reservation) {
        return reservation.planAllowance().hasQuota
                && reservation.key().former() != null
                && !isFloodingSharedStore(reservation);
    }

    /** A shared store answers a spent key's flood from memory. Looking for each new spelling of it would undo that. */
    private static boolean isFloodingSharedStore(Reservation reservation) {
        Limiter limiter = reservation.planAllowance().limiter;
        return limiter.engine.store.isShared()
                && limiter.mostRefused.isBeingRefused(reservation.key(), Micros.now(limiter.engine.clock));
    }

    static CompletableFuture<Void> moveAll(List<Reservation> reservations) {
        CompletableFuture<Void> moved = Store.DONE;
        for (int i = 0; i < reservations.size(); i++) {
            if (mayHave(reservations.get(i))) {
                moved = CompletableFuture.allOf(moved, move(reservations.get(i)));
            }
        }
        return moved;
    }

    static CompletableFuture<Void> move(Reservation reservation) {
        return mayHave(reservation)
                ? move(reservation.key(), reservation.policy().name(), reservation.planAllowance().limiter.engine.store)
                : Store.DONE;
    }

    /** Adds what the key has used under its former spelling to its count. A block moves only along with a count. */
    static CompletableFuture<Void> move(Key key, String policy, Store store) {
        Key former = key.former();
        if (former == null
                || !store.isUp(policy, former)
                || !store.isUp(policy, key)
                || !store.isUp(StoreNames.moving(policy), former)) {
            return Store.DONE;
        }
        Allowance quotas = Allowance.of(policy, Limit.EVERY_QUOTA);
        // A cost of 1 lets a shared store answer the same read from memory for a second.
        // A read of usage is never remembered.
        Claim glance = new Claim(quotas, former, 1);
        Claim rightToMove = new Claim(Allowance.of(StoreNames.moving(policy), ONE_MOVER), former, 1);
        return store.read(glance)
                .thenCompose(read -> isEmpty(glance) ? Store.DONE : store.reserve(rightToMove))
                .thenCompose(asked -> rightToMove.isTaken()
                        ? transfer(new Claim(quotas, former, 0), new Claim(quotas, key, 0), store)
                        : Store.DONE);
    }

    private static CompletableFuture<Void> transfer(Claim from, Claim to, Store store) {
        String policy = from.allowance().name();
        return CompletableFuture.allOf(store.read(from), store.read(to)).thenCompose(read -> {
            if (isEmpty(from) || statuses(to).anyMatch(LimitStatus::isApproximate)) {
                return Store.DONE;
            }
            return CompletableFuture.allOf(
                    store.apply(new Mutation.Overrun(
                            to,
                            limit -> from.status(Limit.EVERY_QUOTA.indexOf(limit))
                                    .used())),
                    from.blockedForMicros() > 0
                            ? store.apply(new Mutation.Block(policy, to.key(), from.blockedForMicros()))
                            : Store.DONE,
                    store.apply(new Mutation.Reset(policy, from.key(), true)));
        });
    }

    /** A store that is full says of a key that it does not know that all is used. */
    private static boolean isEmpty(Claim claim) {
        return statuses(claim).allMatch(status -> status.used() == 0)
                || statuses(claim).anyMatch(LimitStatus::isApproximate);
    }

    private static Stream<LimitStatus> statuses(Claim claim) {
        return IntStream.range(0, claim.size()).mapToObj(claim::status);
    }
}
