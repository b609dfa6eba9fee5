package io.github.ratelimit.internal.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.internal.policy.Caller;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One lease's way through one {@link Stage}. It knows the order: guard the credentials, find the client,
 * reserve and wait, turn a blocked client away, enter the checkpoint, and count the request as served.
 */
final class StageRun {

    private final Lease lease;
    private final Stage stage;
    private final Caller caller;
    private final List<PermitRequest> matched;
    private final Waiter waiter;
    private final Clients clients;

    StageRun(Lease lease, Stage stage, Caller caller, List<PermitRequest> matched) {
        this.lease = lease;
        this.stage = stage;
        this.caller = caller;
        this.matched = matched;
        this.waiter = lease.waiter();
        this.clients = lease.engine.clients;
    }

    CompletableFuture<@Nullable Refusal> run() {
        if (stage == Stage.AFTER_AUTH) {
            lease.credentials.onAuthenticated(caller);
        }
        List<PermitRequest> due = stage.due(matched, caller);
        if (stage == Stage.BEFORE_AUTH && due.size() < matched.size() && clients.blocksAddressOf(caller)) {
            // A blocked address needs no password checked to be turned away.
            due = matched;
        }
        List<Reservation> guesses = lease.credentials.inspect(stage == Stage.BEFORE_AUTH ? matched : due, caller);
        return ifAdmitted(takePermits(guesses, due), this::finish);
    }

    private CompletableFuture<@Nullable Refusal> takePermits(List<Reservation> guesses, List<PermitRequest> due) {
        List<PermitRequest> unpaid = lease.policiesPassed() == 0 || due.isEmpty()
                ? due
                : due.stream()
                        .filter(request -> lease.heldUnder(request.policy()) == null)
                        .toList();
        if (unpaid.isEmpty()) {
            return reserve(guesses, List.of());
        }
        if (!guesses.isEmpty() && clients.mustAskResolver(caller)) {
            // A made-up credential must not reach the ClientResolver once its address is out of guesses.
            return ifAdmitted(reserve(guesses, List.of()), () -> takePermits(List.of(), unpaid));
        }
        return waiter.then(
                clients.resolve(caller, waiter), client -> reserve(guesses, reservationsFor(unpaid, client)));
    }

    private List<Reservation> reservationsFor(List<PermitRequest> requests, ResolvedClient client) {
        lease.credentials.onClient(client);
        List<Reservation> reservations = new ArrayList<>(requests.size());
        for (int i = 0; i < requests.size(); i++) {
            reservations.add(requests.get(i).limiter().reservationFor(requests.get(i), caller, client));
        }
        return reservations;
    }

    /** Puts the guesses and the policies' own reservations to the store in one call. */
    private CompletableFuture<@Nullable Refusal> reserve(List<Reservation> guesses, List<Reservation> own) {
        List<Reservation> all = guesses.isEmpty()
                ? own
                : Stream.concat(guesses.stream(), own.stream()).toList();
        if (all.isEmpty()) {
            return Lease.ADMITTED;
        }
        Acquisition acquisition = Acquisition.asConfigured(lease.engine, waiter, all);
        return waiter.then(
                acquisition.run(),
                finished -> waiter.then(lease.credentials.withoutProven(guesses), unproven -> {
                    if (acquisition.isGranted()) {
                        unproven.forEach(Reservation::reportGranted);
                        if (lease.hold(stage, own, acquisition.waitedMicros())) {
                            return Lease.ADMITTED;
                        }
                        unproven.forEach(Reservation::refund);
                        return Lease.ENDED;
                    }
                    // A guess was not needed if another node has proven its credential.
                    boolean worthAnotherTry = unproven.size() < guesses.size() && !acquisition.wasAbandoned();
                    return worthAnotherTry ? reserve(unproven, own) : lease.refuse(all, acquisition.abandonedMicros());
                }));
    }

    private CompletableFuture<@Nullable Refusal> finish() {
        boolean mayBeBlocked = stage == Stage.AFTER_AUTH && clients.identifiesUsers();
        return mayBeBlocked ? ifAdmitted(refuseBlockedUser(), this::enterCheckpoint) : enterCheckpoint();
    }

    /** The policies ahead of authentication could not know that the user is a blocked client. They are asked again. */
    private CompletableFuture<@Nullable Refusal> refuseBlockedUser() {
        List<PermitRequest> passed = Stage.BEFORE_AUTH.due(matched, caller);
        if (passed.isEmpty()) {
            return Lease.ADMITTED;
        }
        return waiter.then(clients.resolve(caller, waiter), client -> {
            lease.credentials.onClient(client);
            return client.isBlocked() ? reserve(List.of(), reservationsFor(passed, client)) : Lease.ADMITTED;
        });
    }

    private CompletableFuture<@Nullable Refusal> enterCheckpoint() {
        if (stage == Stage.METHOD || (stage == Stage.AFTER_AUTH && clients.identifiesUsers())) {
            // This stage may have met new credentials, or had the ClientResolver prove an API key.
            lease.credentials.onAuthenticated(caller);
        }
        Checkpoint checkpoint = lease.checkpoint;
        if (checkpoint != null && stage == Stage.BEFORE_AUTH) {
            // The request may yet be shed, so it is not counted as served.
            return Lease.ADMITTED;
        }
        return checkpoint == null || !lease.isOpen()
                ? conclude(null)
                : waiter.then(checkpoint.enter(lease, matched), this::conclude);
    }

    private CompletableFuture<@Nullable Refusal> conclude(@Nullable Refusal shed) {
        if (shed == null) {
            lease.countServed();
            return lease.isClosed() ? Lease.ENDED : Lease.ADMITTED;
        }
        lease.shed();
        return completedFuture(shed);
    }

    private CompletableFuture<@Nullable Refusal> ifAdmitted(
            CompletableFuture<@Nullable Refusal> step, Supplier<CompletableFuture<@Nullable Refusal>> next) {
        return waiter.then(step, refusal -> refusal == null ? next.get() : step);
    }
}
