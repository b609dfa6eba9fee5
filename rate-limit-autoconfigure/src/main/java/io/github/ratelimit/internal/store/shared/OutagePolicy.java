package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.policy.OnStoreFailure;
import io.github.ratelimit.internal.store.Allowance;
import io.github.ratelimit.internal.store.Claim;
import io.github.ratelimit.internal.store.MemoryBudget;
import io.github.ratelimit.internal.store.Mutation;
import io.github.ratelimit.internal.store.Store;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Decides while the server is away, as each policy's {@code on-store-failure} says, and notes the quota that is used. */
final class OutagePolicy {

    /** Outages that follow each other this closely go on from the same counts. */
    private static final long FALLBACK_KEPT_FOR = Micros.MINUTE;

    private final StoreClock clock;
    private final RecentAnswers recent;
    private final OwedUse owed;
    private final MemoryBudget budget;
    private final StoreMeters meters;
    private volatile @Nullable LocalFallback fallback;
    private long lastSeenDown;
    private long earlierOverflows;

    OutagePolicy(StoreClock clock, RecentAnswers recent, OwedUse owed, MemoryBudget budget, StoreMeters meters) {
        this.clock = clock;
        this.recent = recent;
        this.owed = owed;
        this.budget = budget;
        this.meters = meters;
    }

    /** Answers the claims of one call, and takes all of them or none. */
    CompletableFuture<Void> decide(List<Question> questions) {
        List<Question> counted = new ArrayList<>(questions.size());
        List<Question> uncounted = new ArrayList<>(0);
        boolean denied = false;
        for (Question question : questions) {
            Allowance allowance = question.claim().allowance();
            meters.fallback(allowance.onStoreFailure());
            boolean countsLocally = countsLocally(question);
            (countsLocally ? counted : uncounted).add(question);
            denied |= !countsLocally && allowance.onStoreFailure() == OnStoreFailure.DENY && !allowance.isShadow();
        }
        boolean reserving = questions.get(0).operation().reserves() && !denied;
        if (!counted.isEmpty()) {
            decideLocally(counted, reserving);
        }
        boolean granted = reserving
                && counted.stream().noneMatch(question -> question.claim().refuses());
        uncounted.forEach(question -> decideBlindly(question, granted));
        for (Question question : questions) {
            Claim claim = question.claim();
            if (claim.isTaken() && claim.size() > 0) {
                owe(question.operation().state(), claim, limit -> claim.cost());
            }
        }
        return Store.DONE;
    }

    /** A claim that could never pass, or that nothing limits, needs no count. Nor may a question about usage fail. */
    private static boolean countsLocally(Question question) {
        Operation.Decide operation = question.operation();
        return question.claim().allowance().onStoreFailure() == OnStoreFailure.LOCAL
                || operation.limits().isEmpty()
                || operation.asksForUsage()
                || operation.limits().stream().anyMatch(limit -> limit.highestUseFor(operation.cost()) < 0);
    }

    private void decideLocally(List<Question> questions, boolean reserving) {
        LocalFallback local = fallback();
        List<Claim> copies = new ArrayList<>(questions.size());
        for (Question question : questions) {
            Claim claim = question.claim();
            local.startFrom(
                    claim.allowance().name(),
                    claim.key(),
                    recent.known(question.operation().state()));
            copies.add(LocalFallback.copyOf(claim));
        }
        if (reserving) {
            local.store.reserve(copies).join();
        } else {
            copies.forEach(copy -> local.store.read(copy).join());
        }
        for (int i = 0; i < copies.size(); i++) {
            answerAs(
                    new OfflineStatus.LocalCharge(local.store, copies.get(i)),
                    questions.get(i).claim());
        }
    }

    private void answerAs(OfflineStatus.LocalCharge local, Claim claim) {
        claim.answer(local.claim().decidedAtMicros(), local.claim().blockedForMicros());
        for (int i = 0; i < local.claim().size(); i++) {
            claim.setStatus(i, new OfflineStatus(local, i, owed.newEntry()));
        }
        if (local.claim().isTaken()) {
            claim.markTaken();
        }
    }

    private void decideBlindly(Question question, boolean granted) {
        Claim claim = question.claim();
        boolean denies = claim.allowance().onStoreFailure() == OnStoreFailure.DENY;
        boolean owes = granted
                && !denies
                && claim.allowance().limits().stream()
                        .filter(Limit::isQuota)
                        .allMatch(quota ->
                                owed.admit(question.operation().state(), claim.key(), quota, clock.storeNow()));
        answerUncounted(claim, owes);
        if (denies) {
            claim.markStoreDown();
        } else if (granted) {
            claim.markTaken();
        }
    }

    private void answerUncounted(Claim claim, boolean owes) {
        List<Limit> limits = claim.allowance().limits();
        claim.answer(clock.storeNow(), 0);
        for (int i = 0; i < limits.size(); i++) {
            claim.setStatus(i, new OfflineStatus(limits.get(i), owes ? owed.newEntry() : null));
        }
    }

    CompletableFuture<Void> refund(StateKey state, OfflineStatus charged, Mutation.Refund refund) {
        if (charged.owed != null && !owed.wasResetSince(state, charged.owed)) {
            owe(state, refund.charged(), limit -> -refund.permits().applyAsLong(limit));
        }
        OfflineStatus.LocalCharge local = charged.local;
        return local == null ? Store.DONE : local.store().apply(new Mutation.Refund(local.claim(), refund.permits()));
    }

    CompletableFuture<Void> overrun(StateKey state, OfflineStatus charged, Mutation.Overrun overrun) {
        OfflineStatus.LocalCharge local = charged.local;
        if (local == null) {
            answerUncounted(overrun.receipt(), charged.owed != null);
        } else {
            Mutation.Overrun copy = new Mutation.Overrun(local.claim(), overrun.permits());
            local.store().apply(copy).join();
            answerAs(new OfflineStatus.LocalCharge(local.store(), copy.receipt()), overrun.receipt());
        }
        owe(state, overrun.receipt(), overrun.permits());
        return Store.DONE;
    }

    /** Counts an overrun here too, while it waits to be delivered. Otherwise its client could go on as if it had not happened. */
    void countMeanwhile(StateKey state, Mutation.Overrun undelivered) {
        Claim charged = undelivered.charged();
        LocalFallback local = fallback();
        local.startFrom(charged.allowance().name(), charged.key(), recent.known(state));
        local.store
                .apply(new Mutation.Overrun(LocalFallback.copyOf(charged), undelivered.permits()))
                .join();
    }

    /** Notes a change to the claim's quotas, in the period in which the claim was decided. */
    private void owe(StateKey state, Claim claim, ToLongFunction<Limit> change) {
        for (Limit limit : claim.allowance().limits()) {
            if (limit.isQuota() && ((OfflineStatus) claim.status(0)).owed != null) {
                owed.add(state, limit, claim.decidedAtMicros(), change.applyAsLong(limit));
            }
        }
    }

    CompletableFuture<Void> block(Mutation.Block block) {
        return fallback().store.apply(block);
    }

    /** Resets the client here even if the server has done so too: the next outage must not bring its counts back. */
    CompletableFuture<Void> reset(StateKey state, Mutation.Reset reset, boolean delivered) {
        LocalFallback local = delivered ? fallback : fallback();
        if (local == null) {
            return Store.DONE;
        }
        local.startFrom(reset.name(), reset.key(), recent.known(state));
        recent.forget(state);
        return local.store.apply(reset);
    }

    private LocalFallback fallback() {
        LocalFallback current = fallback;
        return current != null ? current : createFallback();
    }

    private synchronized LocalFallback createFallback() {
        LocalFallback current = fallback;
        if (current == null) {
            current = new LocalFallback(clock, budget);
            fallback = current;
            lastSeenDown = clock.nodeNow();
        }
        return current;
    }

    void maintain(boolean serverUp) {
        LocalFallback current = fallback;
        if (current != null) {
            current.store.maintain();
            dropIfUnneeded(serverUp);
        }
    }

    private synchronized void dropIfUnneeded(boolean serverUp) {
        if (!serverUp) {
            lastSeenDown = clock.nodeNow();
        } else if (clock.nodeNow() - lastSeenDown > FALLBACK_KEPT_FOR) {
            earlierOverflows = overflows();
            fallback = null;
        }
    }

    long keysHeld() {
        LocalFallback current = fallback;
        return current == null ? 0 : current.store.keysHeld();
    }

    synchronized long overflows() {
        LocalFallback current = fallback;
        return earlierOverflows + (current == null ? 0 : current.store.overflows());
    }
}
