package io.github.ratelimit.internal.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.Usage;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.policy.Outcome;
import io.github.ratelimit.internal.policy.Policy;
import io.github.ratelimit.internal.policy.Priority;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * All that one request, call or message holds, across its policies. It is {@linkplain #admit admitted} at each {@link Stage} that
 * it comes to, and then {@linkplain #close closed} once, with its outcome. A refusal gives back what earlier stages took.
 *
 * <p>The stages run one after another. Any thread may settle or close at any time. A stage that is still running when the lease
 * is closed gives back what it gets, and ends in a refusal.
 */
public final class Lease {

    /** The result of a stage that lets the lease go on. */
    public static final CompletableFuture<@Nullable Refusal> ADMITTED = completedFuture(null);

    /** The result of a stage during which the lease was closed, or its caller gave up. Nothing is held, so the call must not be made. */
    public static final CompletableFuture<@Nullable Refusal> ENDED = completedFuture(
            new Refusal(Refusal.Reason.UNAVAILABLE, "The call has ended.", Micros.NEVER, List.of(), List.of()));

    final Engine engine;
    final CredentialGuard credentials = new CredentialGuard();
    final @Nullable Checkpoint checkpoint;

    private final Waiter waiter;

    private final AtomicReference<Holdings> holdings = new AtomicReference<>(Holdings.NOTHING);

    public Lease(Engine engine, Waiter waiter, @Nullable Checkpoint checkpoint) {
        this.engine = engine;
        this.waiter = waiter;
        this.checkpoint = checkpoint;
    }

    /**
     * Takes the permits that are due at a stage, and waits for them where a policy allows that. A policy that the lease has passed
     * already is skipped. Completes with null if the call may go ahead.
     *
     * @param matched all policies that cover the call here, also those that are due at another stage
     */
    public CompletableFuture<@Nullable Refusal> admit(Stage stage, Caller caller, List<PermitRequest> matched) {
        return isClosed() ? ENDED : new StageRun(this, stage, caller, matched).run();
    }

    /** Admits a call from code, which names its key and says how long it will wait. It has no credentials and no checkpoint. */
    public CompletableFuture<@Nullable Refusal> admit(Reservation reservation, long maxWaitMicros) {
        List<Reservation> reservations = List.of(reservation);
        Acquisition acquisition = Acquisition.within(maxWaitMicros, engine, waiter, reservations);
        return waiter.then(acquisition.run(), finished -> {
            if (acquisition.wasAbandoned()) {
                // Giving up is no refusal, so it is not counted and earns no ban.
                reservation.refund();
                return ENDED;
            }
            if (!acquisition.isGranted()) {
                return refuse(reservations, reservation.untilFreeMicros());
            }
            if (!hold(Stage.METHOD, reservations, acquisition.waitedMicros())) {
                return ENDED;
            }
            countServed();
            return ADMITTED;
        });
    }

    /** Admits a call that names its key, and whose end will be known. So it takes a place, and waits as its plan says. */
    public CompletableFuture<@Nullable Refusal> admit(Limiter limiter, String key, long cost) {
        return waiter.then(limiter.clientOf(key, waiter), client -> {
            Reservation reservation = limiter.reservationWithPlaceFor(key, client, cost);
            return admit(reservation, reservation.planAllowance().effective.maxWaitMicros());
        });
    }

    /**
     * Admits a call that waits for as long as it takes. It ends in a refusal only if its waiter gives up.
     *
     * @param requests gives what the call asks for, under the policies as they are at each attempt
     */
    public CompletableFuture<@Nullable Refusal> admitWhenFree(Caller caller, Supplier<List<PermitRequest>> requests) {
        return PatientAdmission.ofCaller(this, caller, requests).run();
    }

    /** As {@link #admitWhenFree(Caller, Supplier)}, for a call that names its key. */
    public CompletableFuture<@Nullable Refusal> admitWhenFree(String key, Supplier<List<PermitRequest>> requests) {
        return PatientAdmission.ofKey(this, key, requests).run();
    }

    /** Takes no guess under the policies that this request has passed, as it has taken one. Call it before {@code admit}. */
    public void leaveGuessesTo(Lease request) {
        credentials.skip(policy -> request.heldUnder(policy) != null);
    }

    /** Keeps the reservations that a stage has granted. If the lease was closed meanwhile, it refunds them and returns false. */
    boolean hold(Stage stage, List<Reservation> granted, long afterWaitingMicros) {
        Holdings before = holdings.getAndUpdate(now -> now.plus(stage, granted, afterWaitingMicros));
        if (before.isClosed()) {
            granted.forEach(Reservation::refund);
        }
        return !before.isClosed();
    }

    /** Counts in the meters what has been granted and not yet counted. */
    void countServed() {
        Holdings now = holdings();
        if (now.counted() < now.held().size()) {
            holdings.getAndUpdate(Holdings::allCounted).reportUncounted();
        }
    }

    /**
     * Reports a refusal, and gives back what the lease holds.
     *
     * @param asked the reservations of the stage that failed
     */
    CompletableFuture<@Nullable Refusal> refuse(List<Reservation> asked, long leastRetryMicros) {
        Holdings before = holdings.getAndUpdate(now -> now.refused(Holdings.Held::outlastsRefusal));
        before.reportUncounted();
        List<Reservation> all = new ArrayList<>(before.held().size() + asked.size());
        List<Reservation> kept = new ArrayList<>(0);
        for (Holdings.Held each : before.held()) {
            all.add(each.reservation());
            if (each.outlastsRefusal()) {
                kept.add(each.reservation());
            } else {
                each.reservation().refund();
            }
        }
        kept.addAll(credentials.onRefused());
        for (Reservation reservation : asked) {
            reservation.refund();
            all.add(reservation);
            if (!reservation.fits() && !reservation.refuses()) {
                // A shadow policy would have refused the call too.
                reservation.reportGranted();
            }
        }
        List<Reservation> told = CredentialGuard.chooseTold(all);
        for (Reservation reservation : asked) {
            if (reservation.refuses() && !told.contains(reservation)) {
                // The store marks a first refusal only once, so its event must not be lost.
                reservation.planAllowance().limiter.reporter.announceFirstRefusals(reservation);
            }
        }
        return Refusals.conclude(waiter, told, kept, leastRetryMicros, before.waitedMicros());
    }

    /** Gives back everything. The checkpoint has turned the lease away, which is not its caller's fault. */
    void shed() {
        Holdings before = holdings.getAndUpdate(now -> now.refused(any -> false));
        before.held().forEach(each -> each.reservation().refund());
        before.held().stream()
                .skip(before.counted())
                .forEach(each -> each.reservation()
                        .planAllowance()
                        .counter(RequestCounts.Result.SHED)
                        .increment());
        credentials.onRefused();
    }

    /** Ends the lease: frees its places, and gives back the permits that its outcome does not keep. Later calls do nothing. */
    public void close(Outcome outcome) {
        Holdings before = holdings.getAndUpdate(Holdings::closed);
        if (before.isClosed()) {
            return;
        }
        if (checkpoint != null) {
            checkpoint.close(outcome);
        }
        // A request that Spring Security has answered never came to the checkpoint.
        before.reportUncounted();
        for (Holdings.Held each : before.held()) {
            if (before.wasRefused()) {
                each.reservation().keep();
            } else {
                each.reservation().close(outcome);
                credentials.refundQuotaIfMadeUp(each.reservation(), outcome);
            }
        }
        credentials.close(outcome);
    }

    /** Ends a lease whose call was admitted and never made, and gives everything back. */
    public void cancel() {
        Holdings before = holdings.getAndUpdate(Holdings::closed);
        if (!before.isClosed()) {
            if (checkpoint != null) {
                checkpoint.close(Outcome.DONE);
            }
            before.held().forEach(each -> each.reservation().refund());
            credentials.onRefused();
        }
    }

    /** Notes that the response will be a stream, whose length says nothing of the load. */
    public void expectStream() {
        if (checkpoint != null) {
            checkpoint.onStream(false);
        }
    }

    /** Notes that a stream has begun. It may go on for hours, but the application has accepted the credentials by now. */
    public void beginStream(Outcome soFar) {
        if (checkpoint != null) {
            checkpoint.onStream(true);
        }
        credentials.close(soFar);
    }

    /** Settles what the call really cost under a policy, if it was charged there. */
    public void settle(String policy, long realCost) {
        Reservation.checkCost(realCost);
        Reservation reservation = heldUnder(engine.limiter(policy).policy());
        if (reservation != null) {
            reservation.settle(realCost);
        }
    }

    /** Returns what the call's key had used under a policy when it was charged there, or null if it was not. */
    public @Nullable List<Usage> limitsUnder(String policy) {
        Reservation reservation = heldUnder(engine.limiter(policy).policy());
        return reservation == null ? null : reservation.limits();
    }

    /** Returns who the caller is to a policy: the key that this lease was charged to, or else the one that it would be. */
    public CompletableFuture<Subject> subjectUnder(Limiter limiter, Caller caller) {
        Reservation charged = heldUnder(limiter.policy());
        if (charged != null) {
            return completedFuture(new Subject(charged));
        }
        if (limiter.policy().key().has(KeyPart.Source.EXPRESSION)) {
            throw new IllegalArgumentException(
                    "The policy '" + limiter.policy().name()
                            + "' counts by an expression on a method's arguments, and has not counted this request. Pass the key to RateLimiter.");
        }
        return waiter.then(
                engine.clients.resolve(caller, waiter),
                client -> completedFuture(new Subject(limiter.reservationFor(limiter.request(), caller, client))));
    }

    @Nullable
    Reservation heldUnder(Policy policy) {
        for (Holdings.Held each : holdings().held()) {
            if (each.reservation().policy().name().equals(policy.name())) {
                return each.reservation();
            }
        }
        return null;
    }

    /** Returns what the caller may be told of the limits that it has passed so far. */
    public List<LimitReport> reports() {
        Holdings now = holdings();
        List<LimitReport> reports = new ArrayList<>(2);
        for (Holdings.Held each : now.held()) {
            LimitReport.addAll(each.reservation(), now.waitedMicros(), reports);
        }
        return reports;
    }

    /** Returns the highest priority that a policy has set for this caller. Shadow policies count only if asked for. */
    public Priority priority(boolean includeShadow) {
        Priority highest = null;
        for (Holdings.Held each : holdings().held()) {
            Priority set = each.reservation().policy().shadow() && !includeShadow
                    ? null
                    : each.reservation().planAllowance().effective.priority();
            highest = highest == null || (set != null && set.compareTo(highest) > 0) ? set : highest;
        }
        return requireNonNullElse(highest, Priority.NORMAL);
    }

    /** Returns whether the lease holds something that only its end gives back. */
    public boolean holdsPlaces() {
        return checkpoint != null
                || holdings().held().stream()
                        .anyMatch(each -> each.reservation().planAllowance().holdsPlaces);
    }

    public boolean hasCheckpoint() {
        return checkpoint != null;
    }

    public int policiesPassed() {
        return holdings().held().size();
    }

    /** Returns whether the outcome will prove or disprove a credential. */
    public boolean checksCredentials() {
        return credentials.isActive();
    }

    public Waiter waiter() {
        return waiter;
    }

    /** Returns whether the lease has been neither refused nor closed. */
    public boolean isOpen() {
        return holdings().state() == Holdings.State.OPEN;
    }

    public boolean wasRefused() {
        return holdings().wasRefused();
    }

    public boolean isClosed() {
        return holdings().isClosed();
    }

    private Holdings holdings() {
        return requireNonNull(holdings.get());
    }
}
