package io.github.ratelimit.internal.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.store.Store;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Gets some reservations granted together, or refused together: it asks the store, and waits for permits that were booked ahead.
 *
 * <p>A caller that would hold a worker thread asks first without a wait, and books only once it has a seat in the
 * {@link WaitingRoom}, because a booking cannot always be given back.
 */
final class Acquisition {

    /** What follows one answer of the store. */
    private enum Next {
        ASK_AGAIN,
        FINISH
    }

    private static final CompletableFuture<Next> ASK_AGAIN = completedFuture(Next.ASK_AGAIN);
    private static final CompletableFuture<Next> FINISH = completedFuture(Next.FINISH);

    /** The time that a caller from code is willing to wait, which stands in for each policy's {@code max-wait}. */
    private static final class Budget {

        private final long deadline;
        long leftMicros;

        Budget(long now, long micros) {
            this.deadline = now + micros;
            this.leftMicros = micros;
        }

        /** A pause counts in full, even on a clock that stands still. */
        void spend(long pausedMicros, long now) {
            leftMicros = Math.max(0, Math.min(leftMicros - pausedMicros, deadline - now));
        }
    }

    private final Engine engine;
    private final Waiter waiter;
    private final List<Reservation> reservations;

    private final @Nullable Budget budget;
    private @Nullable Key seatedAs;

    private int seats;
    private @Nullable Seats seatsOfPool;
    private List<BookedTurns.Turn> turns = List.of();
    private long waitedMicros;
    private long abandonedMicros;

    private Acquisition(Engine engine, Waiter waiter, List<Reservation> reservations, @Nullable Budget budget) {
        this.engine = engine;
        this.waiter = waiter;
        this.reservations = reservations;
        this.budget = budget;
    }

    static Acquisition asConfigured(Engine engine, Waiter waiter, List<Reservation> reservations) {
        return new Acquisition(engine, waiter, reservations, null);
    }

    /** Returns an acquisition that also waits for limits that cannot book ahead, by asking them again when they have room. */
    static Acquisition within(long maxWaitMicros, Engine engine, Waiter waiter, List<Reservation> reservations) {
        return new Acquisition(engine, waiter, reservations, new Budget(Micros.now(engine.clock), maxWaitMicros));
    }

    /** Completes when the reservations are granted and their wait is over, or when it is clear that they will not be. */
    CompletableFuture<Void> run() {
        try {
            CompletableFuture<Void> running =
                    waiter.then(FormerQuotas.moveAll(reservations), moved -> attemptUntilFinished());
            return running.isDone() && !running.isCompletedExceptionally()
                    ? running
                    : running.whenComplete((finished, failure) -> abortIf(failure));
        } catch (RuntimeException | Error e) {
            abortIf(e);
            throw e;
        }
    }

    /** A loop and no recursion, as a blocking waiter may go round thousands of times. */
    private CompletableFuture<Void> attemptUntilFinished() {
        while (true) {
            CompletableFuture<Next> next = waiter.then(ask(), answered -> actOnAnswer());
            if (!next.isDone()) {
                return waiter.then(next, known -> known == Next.ASK_AGAIN ? attemptUntilFinished() : finish());
            }
            if (next.join() == Next.FINISH) {
                return finish();
            }
        }
    }

    private CompletableFuture<Void> ask() {
        boolean allCount = true;
        for (int i = 0; i < reservations.size(); i++) {
            Reservation reservation = reservations.get(i);
            reservation.setMaxWait(needsSeat() && !reservation.allowance().isShadow() ? 0 : maxWaitOf(reservation));
            allCount &= reservation.planAllowance().usesStore;
        }
        List<Reservation> claims = allCount
                ? reservations
                : reservations.stream()
                        .filter(each -> each.planAllowance().usesStore)
                        .toList();
        return claims.isEmpty() ? Store.DONE : engine.store.reserve(claims);
    }

    private CompletableFuture<Next> actOnAnswer() {
        if (isGranted()) {
            long delay = 0;
            for (int i = 0; i < reservations.size(); i++) {
                delay = Math.max(delay, reservations.get(i).waitMicros());
            }
            return delay == 0 ? FINISH : waitForTurn(delay);
        }
        if (needsSeat()) {
            return takeSeat() ? ASK_AGAIN : FINISH;
        }
        long retry = 0;
        for (Reservation reservation : reservations) {
            if (budget == null || reservation.untilFreeMicros() > budget.leftMicros) {
                return FINISH;
            }
            retry = Math.max(retry, reservation.retryHintMicros());
        }
        return pause(retry, ASK_AGAIN);
    }

    private CompletableFuture<Next> waitForTurn(long micros) {
        turns = engine.bookedTurns.add(reservations);
        return pause(micros, FINISH);
    }

    /** Lets time pass, and then goes on with {@code next}, unless the caller has given up. */
    private CompletableFuture<Next> pause(long micros, CompletableFuture<Next> next) {
        return waiter.then(engine.waitingRoom.pause(waiter, micros), stayed -> {
            if (!stayed) {
                abandonedMicros = micros;
                return FINISH;
            }
            waitedMicros += micros;
            if (budget != null) {
                budget.spend(micros, Micros.now(engine.clock));
            }
            return next;
        });
    }

    private long maxWaitOf(Reservation reservation) {
        if (!waiter.mayPause() && !reservation.allowance().isShadow()) {
            return 0;
        }
        return budget != null
                ? budget.leftMicros
                : reservation.planAllowance().effective.maxWaitMicros();
    }

    private boolean needsSeat() {
        return seatedAs == null && waiter.holdsWorkerThread();
    }

    /** Returns false if no refused reservation may wait, or the room has no seat for its key. */
    private boolean takeSeat() {
        for (Reservation reservation : reservations) {
            if (reservation.refuses() && maxWaitOf(reservation) > 0) {
                seats = engine.waitingRoom.seatsFor(waiter);
                seatsOfPool = waiter.seatsOfPool();
                seatedAs = engine.waitingRoom.enter(reservation.key(), seats, seatsOfPool) ? reservation.key() : null;
                break;
            }
        }
        return seatedAs != null;
    }

    private CompletableFuture<Void> finish() {
        stopWaiting(wasAbandoned());
        return Store.DONE;
    }

    private void abortIf(@Nullable Throwable failure) {
        if (failure != null) {
            stopWaiting(true);
            reservations.forEach(Reservation::refund);
        }
    }

    private void stopWaiting(boolean givenUp) {
        for (int i = 0; i < turns.size(); i++) {
            engine.bookedTurns.remove(turns.get(i), givenUp);
        }
        turns = List.of();
        if (seatedAs != null) {
            engine.waitingRoom.leave(seatedAs, seats, seatsOfPool);
            seatedAs = null;
        }
    }

    boolean isGranted() {
        for (int i = 0; i < reservations.size(); i++) {
            if (reservations.get(i).refuses()) {
                return false;
            }
        }
        return !wasAbandoned();
    }

    boolean wasAbandoned() {
        return abandonedMicros > 0;
    }

    long waitedMicros() {
        return waitedMicros;
    }

    /** Returns the length of the wait during which the caller gave up, or zero. */
    long abandonedMicros() {
        return abandonedMicros;
    }
}
