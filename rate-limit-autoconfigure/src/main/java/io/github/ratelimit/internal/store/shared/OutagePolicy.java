package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.OnStoreFailure;
import io.github.ratelimit.internal.store.Allowance;
import io.github.ratelimit.internal.store.Claim;
import io.github.ratelimit.internal.store.LimitStatus;
import io.github.ratelimit.internal.store.Mutation;
import io.github.ratelimit.internal.store.Store;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Decides while the server is away, as each policy's {@code on-store-failure} says, and notes what is used. */
final class OutagePolicy {
    private final StoreClock clock;
    private final KnownClients known;
    private final HeldPlaces places;
    private final OwedUse owed;
    private final Fallbacks fallbacks;
    private final IntSupplier fleetSize;
    private final StoreMeters meters;

    OutagePolicy(
            StoreClock clock,
            KnownClients known,
            HeldPlaces places,
            OwedUse owed,
            Fallbacks fallbacks,
            IntSupplier fleetSize,
            StoreMeters meters) {
        this.clock = clock;
        this.known = known;
        this.places = places;
        this.owed = owed;
        this.fallbacks = fallbacks;
        this.fleetSize = fleetSize;
        this.meters = meters;
    }

    /** Answers the claims of one call, and takes all of them or none. */
    CompletableFuture<Void> decide(List<Question> questions) {
        Map<Question, LocalCharge> counted = new LinkedHashMap<>();
        List<Question> uncounted = new ArrayList<>(0);
        boolean denied = false;
        for (Question question : questions) {
            Allowance allowance = question.claim().allowance();
            meters.fallback(allowance.onStoreFailure());
            LocalCharge local = localChargeIfCounted(question);
            if (local != null) {
                counted.put(question, local);
            } else {
                uncounted.add(question);
                denied |= allowance.onStoreFailure() != OnStoreFailure.ALLOW && !allowance.isShadow();
            }
        }
        boolean reserving = questions.get(0).operation().reserves() && !denied;
        decideLocally(counted, reserving);
        boolean granted = reserving
                && counted.keySet().stream()
                        .noneMatch(question -> question.claim().refuses());
        uncounted.forEach(question -> decideBlindly(question, granted));
        for (Question question : questions) {
            Claim claim = question.claim();
            if (claim.isTaken()) {
                note(question.operation().state(), claim, limit -> limit.weight(claim.cost()));
            }
        }
        return Store.DONE;
    }

    /** Returns the claim as this node counts it, or null if it is allowed or denied without a count. */
    private @Nullable LocalCharge localChargeIfCounted(Question question) {
        Claim claim = question.claim();
        OnStoreFailure action = claim.allowance().onStoreFailure();
        boolean plain = hasPlainAnswer(question.operation());
        if (!plain && (action == OnStoreFailure.ALLOW || action == OnStoreFailure.DENY)) {
            return null;
        }
        LocalCharge local = localChargeFor(question.operation().state(), claim);
        return plain || local.portion().canEverGrant(claim) ? local : null;
    }

    /** A claim that could never pass, or that nothing limits, needs no count. Nor may a question about usage fail. */
    private static boolean hasPlainAnswer(Operation.Decide operation) {
        return operation.limits().isEmpty()
                || operation.onlyLooks()
                || operation.limits().stream().anyMatch(limit -> limit.highestUseFor(operation.cost()) < 0);
    }

    private LocalCharge localChargeFor(StateKey state, Claim claim) {
        LocalFallback fallback = fallbacks.get();
        LocalFallback.Start start = start(fallback, state, claim);
        Portion portion = shares(claim) && (start == null || !start.soleUse())
                ? new Portion(fleetSize.getAsInt())
                : Portion.WHOLE;
        return new LocalCharge(fallback.store, portion, portion.of(claim));
    }

    private LocalFallback.@Nullable Start start(LocalFallback fallback, StateKey state, Claim claim) {
        KnownClient client = known.get(state);
        return client == null
                ? null
                : fallback.startFrom(
                        client, state, claim.allowance().name(), claim.key(), client.heardWhileUp && shares(claim));
    }

    private static boolean shares(Claim claim) {
        return claim.allowance().onStoreFailure() == OnStoreFailure.SHARE;
    }

    private void decideLocally(Map<Question, LocalCharge> charges, boolean reserving) {
        if (!reserving) {
            charges.values().forEach(local -> local.store().read(local.claim()).join());
        } else if (!charges.isEmpty()) {
            Store store = charges.values().iterator().next().store();
            store.reserve(charges.values().stream().map(LocalCharge::claim).toList())
                    .join();
        }
        charges.forEach((question, local) -> {
            long added = local.claim().isTaken() ? question.claim().cost() : 0;
            answerAs(local, question.claim(), limit -> added);
            markWhatIsSpent(question);
        });
    }

    private void markWhatIsSpent(Question question) {
        Claim claim = question.claim();
        KnownClient client =
                claim.fits() ? null : known.get(question.operation().state());
        for (int i = 0; client != null && i < claim.size(); i++) {
            if (client.isStillSpent(claim.status(i).limit(), claim.cost(), claim.decidedAtMicros())) {
                ((OfflineStatus) claim.status(i)).markSpentOnServer();
            }
        }
    }

    private void answerAs(LocalCharge local, Claim claim, ToLongFunction<Limit> added) {
        claim.answer(local.claim().decidedAtMicros(), local.claim().blockedForMicros());
        List<Limit> limits = claim.allowance().limits();
        for (int i = 0; i < limits.size(); i++) {
            Limit limit = limits.get(i);
            LimitStatus counted = local.claim().status(i);
            // Under 'local' each node has granted a whole rate, and their sum would shut the client out afterwards.
            boolean owes = !limit.isRate() || (shares(claim) && !counted.isApproximate());
            claim.setStatus(
                    i,
                    new OfflineStatus(limit, counted, added.applyAsLong(limit), local, owes ? owed.newEntry() : null));
        }
        if (local.claim().isTaken()) {
            claim.markTaken();
        }
    }

    private void decideBlindly(Question question, boolean granted) {
        Claim claim = question.claim();
        boolean allows = claim.allowance().onStoreFailure() == OnStoreFailure.ALLOW;
        answerUncounted(
                claim,
                limit -> granted
                        && allows
                        && limit.isQuota()
                        && owed.admit(question.operation().state(), claim.key(), limit));
        if (!allows) {
            claim.markStoreDown();
        } else if (granted) {
            claim.markTaken();
        }
    }

    private void answerUncounted(Claim claim, Predicate<Limit> owes) {
        List<Limit> limits = claim.allowance().limits();
        claim.answer(clock.storeNow(), 0);
        for (int i = 0; i < limits.size(); i++) {
            claim.setStatus(i, new OfflineStatus(limits.get(i), owes.test(limits.get(i)) ? owed.newEntry() : null));
        }
    }

    /** Notes a change to a claim that was decided here, so that the server hears of it. */
    private void note(StateKey state, Claim claim, ToLongFunction<Limit> change) {
        for (int i = 0; i < claim.size(); i++) {
            Limit limit = claim.allowance().limits().get(i);
            OwedUse.Entry entry = ((OfflineStatus) claim.status(i)).owed;
            long permits = change.applyAsLong(limit);
            if (entry == null || permits == 0) {
                continue;
            }
            if (limit.countsPlaces()) {
                places.add(state, permits);
            } else if (permits > 0 || !owed.wasResetSince(state, limit, entry)) {
                owed.add(state, Debt.of(claim, i, permits));
            }
        }
    }

    /** Refunds a charge that was made in an outage. */
    void refund(StateKey state, OfflineStatus charged, Mutation.Refund refund) {
        note(state, refund.charged(), limit -> -refund.permits().applyAsLong(limit));
        LocalCharge local = charged.local;
        if (local != null) {
            local.refund(refund);
        }
    }

    /** Adds to a charge that was made in an outage. */
    void overrun(StateKey state, OfflineStatus charged, Mutation.Overrun overrun) {
        LocalCharge local = charged.local;
        if (local == null) {
            Claim claim = overrun.charged();
            answerUncounted(
                    overrun.receipt(),
                    limit -> ((OfflineStatus) claim.status(
                                            claim.allowance().limits().indexOf(limit)))
                                    .owed
                            != null);
        } else {
            answerAs(local.overrun(overrun), overrun.receipt(), overrun.permits());
        }
        note(state, overrun.receipt(), overrun.permits());
    }

    /** Counts an overrun here too, while it waits to be delivered. Otherwise its client could go on as if it had not happened. */
    void countMeanwhile(StateKey state, Mutation.Overrun undelivered) {
        ((OverrunStatus) undelivered.receipt().status(0)).meanwhile =
                localChargeFor(state, undelivered.charged()).overrun(undelivered);
    }

    /** Counts a refund here too, while it waits to be delivered. Otherwise a call that has ended would keep its place. */
    void countMeanwhile(StateKey state, Mutation.Refund undelivered) {
        if (undelivered.charged().status(0) instanceof OverrunStatus overrun && overrun.meanwhile != null) {
            overrun.meanwhile.refund(undelivered);
            return;
        }
        LocalFallback fallback = fallbacks.get();
        LocalFallback.Start start = start(fallback, state, undelivered.charged());
        if (start != null) {
            fallback.refundFrom(start, undelivered);
        }
    }

    /** Blocks the client here. Its counts come first, as taking them over later would wipe the block. */
    CompletableFuture<Void> block(StateKey state, Mutation.Block block) {
        LocalFallback fallback = fallbacks.get();
        KnownClient client = known.get(state);
        if (client != null) {
            fallback.startFrom(client, state, block.name(), block.key(), false);
        }
        return fallback.store.apply(block);
    }

    /** Resets the client here even if the server has done so too: the next outage must not bring its counts back. */
    CompletableFuture<Void> reset(StateKey state, Mutation.Reset reset, boolean delivered) {
        if (!delivered) {
            known.reset(state, reset.includeQuota());
        }
        return fallbacks.exists() ? fallbacks.get().store.apply(reset) : Store.DONE;
    }
}
