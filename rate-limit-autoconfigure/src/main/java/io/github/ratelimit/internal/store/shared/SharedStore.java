package io.github.ratelimit.internal.store.shared;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.store.Claim;
import io.github.ratelimit.internal.store.MemoryBudget;
import io.github.ratelimit.internal.store.Mutation;
import io.github.ratelimit.internal.store.OverrideStore;
import io.github.ratelimit.internal.store.Store;
import io.github.ratelimit.internal.support.Meters;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.SortedSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** A store that a fleet shares. Its futures never fail, and a silent server holds them up only for the timeout. */
public final class SharedStore implements Store {

    static final System.Logger LOG = System.getLogger(SharedStore.class.getName());

    private final Remote remote;
    private final StoreClock clock;
    private final HeldPlaces places = new HeldPlaces();
    private final RecentAnswers recent;
    private final KnownClients known;
    private final OwedUse owed;
    private final Fallbacks fallbacks;
    private final Fleet fleet;
    private final Handover handover;
    private final OutagePolicy outage;
    private final Dispatcher dispatcher;
    private final Decisions decisions;
    private final Supervisor supervisor;
    private final AtomicBoolean closed = new AtomicBoolean();
    private final AtomicLong deferred = new AtomicLong();

    /** Bounds the blocks and resets that wait for the server: a flood can earn bans throughout an outage. */
    private final int mostDeferred;

    /**
     * Connects to the server, or starts in an outage if that fails.
     *
     * @param timeout how long the server may be silent
     * @param budget as divided {@linkplain MemoryBudget#forSharedStore for a shared store}
     */
    public SharedStore(Remote remote, StoreClock clock, Duration timeout, MemoryBudget budget, Meters registry) {
        StoreMeters meters = new StoreMeters(remote, registry);
        this.remote = remote;
        this.clock = clock;
        this.recent = new RecentAnswers(clock, budget.answerBytes() / 5);
        this.known = new KnownClients(budget.answerBytes() / 5 * 4);
        this.mostDeferred = budget.deferredCalls();
        this.owed = new OwedUse(remote.name(), clock, budget);
        this.fallbacks = new Fallbacks(clock, places, budget);
        this.dispatcher = new Dispatcher(remote, clock, places, recent, known, meters, timeout);
        this.fleet = new Fleet(remote, dispatcher, places);
        this.handover = new Handover(clock, dispatcher, owed, known, fleet);
        this.outage = new OutagePolicy(clock, known, places, owed, fallbacks, fleet::size, meters);
        this.decisions = new Decisions(remote, dispatcher, recent, outage, meters);
        this.supervisor = new Supervisor(remote, clock, dispatcher, owed, places, timeout, () -> fleet.size() > 1);
        meters.watch(dispatcher::isUp, fleet::size);
        supervisor.start();
        fleet.count().join();
    }

    /** Takes over what earlier processes still owed the server, and will leave its own debts beside that file when it is closed. */
    public void keepDebtsBeside(Path quotaFile) {
        handover.takeOver(quotaFile);
    }

    @Override
    public CompletableFuture<Void> reserve(List<? extends Claim> claims) {
        return decisions.reserve(claims);
    }

    @Override
    public CompletableFuture<Void> read(Claim claim) {
        return decisions.read(claim);
    }

    @Override
    public CompletableFuture<Void> apply(Mutation mutation) {
        if (mutation instanceof Mutation.Refund refund) {
            return refund(refund);
        }
        if (mutation instanceof Mutation.Overrun overrun) {
            return overrun(overrun);
        }
        return mutation instanceof Mutation.Block block ? block(block) : reset((Mutation.Reset) mutation);
    }

    private CompletableFuture<Void> refund(Mutation.Refund refund) {
        Claim charged = refund.charged();
        if (changesNothing(charged, refund.permits())) {
            return DONE;
        }
        StateKey state = stateOf(charged);
        if (charged.status(0) instanceof OfflineStatus offline) {
            outage.refund(state, offline, refund);
            if (charged.allowance().limits().stream().anyMatch(Limit::countsPlaces)) {
                // The server may have heard of the place already, with a debt. Without a link this is dropped.
                recent.stopReusing(state);
                dispatcher.post(HeldPlaces.renewal(state));
            }
            return DONE;
        }
        CompletableFuture<Answer> answer = new CompletableFuture<>();
        return adjust(charged, limit -> -refund.permits().applyAsLong(limit), answer)
                .thenRun(() -> {
                    if (!answer.isDone() && !dispatcher.isUp(state.shard())) {
                        outage.countMeanwhile(state, refund);
                    }
                });
    }

    private CompletableFuture<Void> overrun(Mutation.Overrun overrun) {
        Claim charged = overrun.charged();
        if (changesNothing(charged, overrun.permits())) {
            return DONE;
        }
        if (charged.status(0) instanceof OfflineStatus offline) {
            outage.overrun(stateOf(charged), offline, overrun);
            return DONE;
        }
        CompletableFuture<Answer> answer = new CompletableFuture<>();
        Claim receipt = overrun.receipt();
        receipt.answer(clock.storeNow(), 0);
        for (int i = 0; i < charged.size(); i++) {
            receipt.setStatus(i, new OverrunStatus(charged.status(i).limit(), answer));
        }
        return adjust(charged, overrun.permits(), answer).thenRun(() -> {
            if (!answer.isDone()) {
                outage.countMeanwhile(stateOf(charged), overrun);
                return;
            }
            for (int i = 0; i < receipt.size(); i++) {
                ((OverrunStatus) receipt.status(i)).learn(answer.join().counts().get(i));
            }
        });
    }

    private static boolean changesNothing(Claim charged, ToLongFunction<Limit> permits) {
        return charged.allowance().limits().stream().mapToLong(permits).allMatch(each -> each == 0);
    }

    /** Sends a change to a charge as soon as that charge's own answer is in, and completes {@code delivered} with its answer. */
    @SuppressWarnings("FutureReturnValueIgnored") // None of these futures fails.
    private CompletableFuture<Void> adjust(
            Claim charged, ToLongFunction<Limit> change, CompletableFuture<Answer> delivered) {
        StateKey state = stateOf(charged);
        List<Limit> limits = charged.allowance().limits();
        List<Long> changes = limits.stream().map(change::applyAsLong).toList();
        CompletableFuture<Answer> charge = charged.status(0) instanceof OverrunStatus overrun
                ? overrun.answer
                : completedFuture(((RemoteStatus) charged.status(0)).answer);
        CompletableFuture<Void> replied = charge.thenCompose(known -> {
            Call call = Call.of(new Operation.Adjust(state, limits, changes, known));
            call.delivery.thenAccept(answers -> delivered.complete(answers.get(0)));
            return send(call).thenRun(() -> {});
        });
        // The charge's answer may wait out an outage, and no caller must.
        return charge.isDone() ? replied : DONE;
    }

    private CompletableFuture<Void> block(Mutation.Block block) {
        StateKey state = remote.stateOf(block.name(), block.key());
        return deliver(new Operation.Block(state, clock.nodeNow() + block.durationMicros()))
                .thenCompose(delivered -> delivered ? DONE : outage.block(state, block));
    }

    private CompletableFuture<Void> reset(Mutation.Reset reset) {
        StateKey state = remote.stateOf(reset.name(), reset.key());
        owed.forget(state, reset.includeQuota());
        return deliver(new Operation.Reset(state, reset.includeQuota()))
                .thenCompose(delivered -> outage.reset(state, reset, delivered));
    }

    /** Completes with whether the server has carried the operation out by then. Otherwise it does so after the outage. */
    private CompletableFuture<Boolean> deliver(Operation operation) {
        long waiting = dispatcher.isUp(operation.state().shard()) ? 0 : deferred.incrementAndGet();
        if (waiting == mostDeferred + 1L) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    mostDeferred + " blocks and resets are waiting for " + remote.name()
                            + ". Further ones hold only on this node, and only during this outage.");
        }
        if (waiting > mostDeferred) {
            return completedFuture(false);
        }
        return send(Call.of(operation)).thenApply(answers -> !answers.isEmpty());
    }

    private CompletableFuture<List<Answer>> send(Call change) {
        // The next decision must go to the server, where it queues behind this change.
        recent.stopReusing(change.operations.get(0).state());
        return dispatcher.ask(change);
    }

    private StateKey stateOf(Claim claim) {
        return remote.stateOf(claim.allowance().name(), claim.key());
    }

    @Override
    public OverrideStore liveChanges() {
        return new RemoteOverrides(dispatcher, supervisor.recoveryTimeout);
    }

    @Override
    public void declare(String policy, SortedSet<String> counters) {
        fleet.declare(policy, counters);
    }

    @Override
    public boolean isShared() {
        return true;
    }

    @Override
    public boolean isUp() {
        return dispatcher.isUp();
    }

    @Override
    public boolean isUp(String name, Key key) {
        return dispatcher.isUp() || dispatcher.isUp(remote.stateOf(name, key).shard());
    }

    /** Returns what went wrong, during an outage. */
    public @Nullable String failure() {
        return dispatcher.failure();
    }

    @Override
    public long keysHeld() {
        return known.size() + fallbacks.keysHeld();
    }

    @Override
    public long overflows() {
        return fallbacks.overflows();
    }

    @Override
    public void maintain() {
        if (dispatcher.isUp()) {
            deferred.set(0);
        }
        fleet.maintain();
        // A renewal for a shard that is down is dropped, and made again when that is back.
        places.renewalsDue(clock.nodeNow()).forEach(dispatcher::post);
        recent.sweep();
        known.sweep(clock.storeNow());
        owed.sweep();
        fallbacks.maintain(dispatcher.isUp());
    }

    @Override
    public void close() {
        if (closed.getAndSet(true)) {
            return;
        }
        fleet.leave();
        supervisor.close();
        handover.leave();
    }
}
