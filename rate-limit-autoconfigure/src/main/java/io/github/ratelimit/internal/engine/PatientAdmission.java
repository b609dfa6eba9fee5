package io.github.ratelimit.internal.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.policy.Rate;
import io.github.ratelimit.internal.support.Scheduler;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Admits a call that nobody could be told to try again, such as a listener's. It asks until the permits are there, so a reset, a live
 * change or the end of an outage is noticed. Asking in vain is no refusal: the meters do not count it, and it earns no ban.
 *
 * <p>A cost that a limit could never grant at once is paid in instalments, before the call is made.
 */
final class PatientAdmission {

    /** Permits are booked only this far ahead, as a booking would outlast a change of the limit. */
    private static final long BOOKING_MICROS = 500 * Micros.MILLISECOND;

    private static final long LONGEST_PAUSE_MICROS = Micros.SECOND;

    /** How often a place is asked for. Calls end in real time, whatever the limits' clock says. */
    private static final long PLACE_POLL_MILLIS = 50;

    private enum Next {
        ASK_AGAIN,
        ADMITTED,
        GIVEN_UP
    }

    private final Lease lease;
    private final Engine engine;
    private final Waiter waiter;
    private final Supplier<CompletableFuture<ResolvedClient>> clientLookup;
    private final BiFunction<PermitRequest, ResolvedClient, Reservation> reservations;
    private final Supplier<List<PermitRequest>> requests;
    private final Map<String, Long> paidByPolicy = new HashMap<>();
    private boolean hasWaited;

    private PatientAdmission(
            Lease lease,
            Supplier<List<PermitRequest>> requests,
            Supplier<CompletableFuture<ResolvedClient>> clientLookup,
            BiFunction<PermitRequest, ResolvedClient, Reservation> reservations) {
        this.lease = lease;
        this.engine = lease.engine;
        this.waiter = lease.waiter();
        this.requests = requests;
        this.clientLookup = clientLookup;
        this.reservations = reservations;
    }

    static PatientAdmission ofCaller(Lease lease, Caller caller, Supplier<List<PermitRequest>> requests) {
        return new PatientAdmission(
                lease,
                requests,
                () -> lease.engine.clients.resolve(caller, lease.waiter()),
                (request, client) -> request.limiter().reservationFor(request, caller, client));
    }

    /** A key is named for one policy, so there is at most one request. */
    static PatientAdmission ofKey(Lease lease, String key, Supplier<List<PermitRequest>> requests) {
        return new PatientAdmission(
                lease,
                requests,
                () -> requests.get().stream()
                        .findFirst()
                        .map(request -> request.limiter().clientOf(key, lease.waiter()))
                        .orElseGet(() -> completedFuture(ResolvedClient.NONE)),
                (request, client) -> request.limiter().reservationWithPlaceFor(key, client, request.cost()));
    }

    CompletableFuture<@Nullable Refusal> run() {
        CompletableFuture<@Nullable Refusal> result = new CompletableFuture<>();
        askUntilDecided(result);
        return result;
    }

    /** The rounds are not chained to one another, as a wait of a month would pile up millions of futures. */
    @SuppressWarnings("FutureReturnValueIgnored") // A failure is passed on to the result.
    private void askUntilDecided(CompletableFuture<@Nullable Refusal> result) {
        CompletableFuture<Next> round;
        do {
            round = completedFuture(clientLookup).thenCompose(lookup -> waiter.then(lookup.get(), this::ask));
        } while (round.isDone() && !round.isCompletedExceptionally() && round.join() == Next.ASK_AGAIN);
        round.whenComplete((next, failure) -> {
            if (failure != null) {
                result.completeExceptionally(failure);
            } else if (next == Next.ASK_AGAIN) {
                askUntilDecided(result);
            } else {
                result.complete(next == Next.ADMITTED ? null : Lease.ENDED.join());
            }
        });
    }

    private CompletableFuture<Next> ask(ResolvedClient client) {
        List<Reservation> rests = new ArrayList<>(1);
        List<Reservation> instalments = new ArrayList<>(0);
        for (PermitRequest request : requests.get()) {
            Reservation whole = reservations.apply(request, client);
            // An expression that gave a negative number has no cost that could ever be paid.
            long cost = request.cost() > Rate.MAX_COUNT ? request.policy().cost() : request.cost();
            long owed = Math.max(
                    0, cost - paidByPolicy.getOrDefault(request.policy().name(), 0L));
            long most = mostAtOnce(whole.planAllowance());
            (owed > most ? instalments : rests).add(part(whole, Math.min(owed, most)));
        }
        List<Reservation> asked = instalments.isEmpty() ? rests : instalments;
        Acquisition acquisition = Acquisition.within(BOOKING_MICROS, engine, waiter, asked);
        return waiter.then(acquisition.run(), finished -> {
            if (!acquisition.isGranted()) {
                asked.forEach(Reservation::refund);
                hasWaited = true;
                return acquisition.wasAbandoned() ? completedFuture(Next.GIVEN_UP) : pauseFor(asked);
            }
            hasWaited |= acquisition.waitedMicros() > 0;
            return completedFuture(instalments.isEmpty() ? hold(rests) : notePaid(instalments));
        });
    }

    private static long mostAtOnce(PlanAllowance allowance) {
        long most = Long.MAX_VALUE;
        for (Limit limit : allowance.limits()) {
            if (!allowance.isShadow() && limit.capacity() > 0 && limit.highestUseFor(limit.capacity() + 1) < 0) {
                most = Math.min(most, limit.capacity());
            }
        }
        return most;
    }

    private Reservation part(Reservation whole, long cost) {
        return new Reservation(whole.planAllowance(), whole.key(), whole.client, cost) {
            @Override
            boolean wasDelayed() {
                return hasWaited;
            }

            @Override
            long prepaid() {
                return paidByPolicy.getOrDefault(policy().name(), 0L);
            }
        };
    }

    private Next hold(List<Reservation> granted) {
        if (!lease.hold(Stage.METHOD, granted, 0)) {
            return Next.GIVEN_UP;
        }
        lease.countServed();
        return Next.ADMITTED;
    }

    private Next notePaid(List<Reservation> instalments) {
        for (Reservation instalment : instalments) {
            instalment.keep();
            instalment.planAllowance().limiter.reporter.announceIfNewlyNear(instalment, instalment, instalment.cost());
            paidByPolicy.merge(instalment.policy().name(), instalment.cost(), Long::sum);
        }
        return Next.ASK_AGAIN;
    }

    private CompletableFuture<Next> pauseFor(List<Reservation> asked) {
        List<Reservation> refused = asked.stream().filter(Reservation::refuses).toList();
        long untilFree =
                refused.stream().mapToLong(Reservation::untilFreeMicros).max().orElse(0);
        CompletableFuture<Boolean> pause = refused.stream().allMatch(PatientAdmission::lacksOnlyAPlace)
                ? engine.waitingRoom.attend(waiter, this::pauseForAPlace)
                : engine.waitingRoom.pause(
                        waiter, Math.max(Micros.MILLISECOND, Math.min(untilFree, LONGEST_PAUSE_MICROS)));
        return waiter.then(pause, stayed -> completedFuture(stayed ? Next.ASK_AGAIN : Next.GIVEN_UP));
    }

    private static boolean lacksOnlyAPlace(Reservation refused) {
        for (int i = 0; i < refused.size(); i++) {
            if (refused.status(i).verdict().refuses()
                    && !refused.status(i).limit().countsPlaces()) {
                return false;
            }
        }
        return !refused.isStoreDown() && refused.blockedForMicros() == 0;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Completing a future cannot fail.
    private CompletableFuture<Boolean> pauseForAPlace() {
        CompletableFuture<@Nullable Boolean> over = new CompletableFuture<>();
        Scheduler.after(TimeUnit.MILLISECONDS.toNanos(PLACE_POLL_MILLIS), () -> over.complete(true));
        return waiter.queue(over).thenApply(Objects::nonNull);
    }
}
