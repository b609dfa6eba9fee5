package io.github.ratelimit.internal.store.shared;

import static java.util.Objects.requireNonNullElse;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.store.FairShare;
import io.github.ratelimit.internal.store.MemoryBudget;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** What clients used while the server was away, until it can be added there. */
final class OwedUse {

    private static final int CLIENT_BYTES = 190;
    private static final int DEBT_BYTES = 64;

    /** Stands for one charge. It says how many resets this node had made by then. */
    record Entry(long resetsBefore) {}

    /** The numbers of a client's last reset, and of its last one that included the quotas. */
    private record Resets(long ofRates, long ofQuotas) {}

    private final ConcurrentMap<StateKey, List<Debt>> debts = new ConcurrentHashMap<>();
    private final AtomicLong rateBytes = new AtomicLong();
    private final AtomicLong resets = new AtomicLong();

    /** For the clients that were reset lately. */
    private final Cache<StateKey, Resets> lastResets =
            Caffeine.newBuilder().maximumSize(1_000).executor(Runnable::run).build();

    private final FairShare fairShare = new FairShare();
    private final AtomicBoolean reportedFull = new AtomicBoolean();
    private final AtomicBoolean reportedDroppedRates = new AtomicBoolean();
    private final String server;
    private final StoreClock clock;
    private final long maxKeys;
    private final long maxRateBytes;
    private long sweptAt;

    OwedUse(String server, StoreClock clock, MemoryBudget budget) {
        this.clock = clock;
        this.server = server;
        this.maxKeys = budget.maxQuotaKeys();
        this.maxRateBytes = budget.owedRateBytes();
    }

    /**
     * Returns whether there is room for the debts of a client that the {@link LocalFallback} does not count. One that is counted has found room
     * there. Only while reserving.
     */
    boolean admit(StateKey state, Key key, Limit quota) {
        long now = clock.storeNow();
        if (debts.containsKey(state)
                || fairShare.admitWithinReserve(key, now, quota.windowEnd(now), debts.size(), maxKeys)) {
            return true;
        }
        if (!reportedFull.getAndSet(true)) {
            SharedStore.LOG.log(
                    System.Logger.Level.WARNING,
                    "Quota is owed to " + server + " for " + maxKeys
                            + " clients, which is rate-limit.local.max-quota-keys."
                            + " Under 'on-store-failure: allow', what further clients use in this outage is not added to it if"
                            + " their address has brought many, or once a reserve is used up.");
        }
        return false;
    }

    /** Notes a debt. Without room, one for a rate joins the client's last for that limit, or else is dropped and so forgiven. */
    void add(StateKey state, Debt added) {
        change(state, before -> {
            List<Debt> after = new ArrayList<>(before);
            after.removeIf(debt -> debt.limit().isRate() && debt.expiresAt() <= added.chargedAt());
            boolean hasRoom = added.limit().isQuota() || rateBytes.get() < maxRateBytes;
            int joined = after.size() - 1;
            while (joined >= 0
                    && !(hasRoom
                            ? after.get(joined).goesWith(added)
                            : after.get(joined).hasCounterOf(added))) {
                joined--;
            }
            if (joined >= 0) {
                after.set(joined, after.get(joined).plus(added));
            } else if (hasRoom) {
                after.add(added);
            } else if (!reportedDroppedRates.getAndSet(true)) {
                SharedStore.LOG.log(
                        System.Logger.Level.WARNING,
                        "There is no room to note what further clients use of their rates in this outage."
                                + " This node still limits them, but will not add their use to " + server
                                + ". This is logged once.");
            }
            after.removeIf(debt -> debt.permits() == 0);
            return after;
        });
    }

    /** Replaces a client's debts in one step, and returns what they were. */
    private List<Debt> change(StateKey state, UnaryOperator<List<Debt>> change) {
        List<Debt> before = new ArrayList<>(2);
        debts.compute(state, (same, held) -> {
            before.addAll(requireNonNullElse(held, List.of()));
            List<Debt> after = change.apply(before);
            rateBytes.addAndGet(bytesForRates(after) - bytesForRates(before));
            return after.isEmpty() ? null : List.copyOf(after);
        });
        return before;
    }

    private static long bytesForRates(List<Debt> debts) {
        long rates = debts.stream().filter(debt -> debt.limit().isRate()).count();
        return rates == 0 ? 0 : CLIENT_BYTES + rates * DEBT_BYTES;
    }

    private void keepOnly(StateKey state, Predicate<Debt> kept) {
        change(state, before -> before.stream().filter(kept).toList());
    }

    /** Drops the debts that have expired. Called from one thread. */
    void sweep() {
        long now = clock.storeNow();
        if (Math.abs(now - sweptAt) >= (rateBytes.get() < maxRateBytes ? Micros.MINUTE : Micros.SECOND)) {
            sweptAt = now;
            debts.keySet().forEach(state -> keepOnly(state, debt -> debt.expiresAt() > now));
        }
    }

    Entry newEntry() {
        return new Entry(resets.get());
    }

    /** Drops what a client owes, as it is reset. */
    void forget(StateKey state, boolean includeQuota) {
        long number = resets.incrementAndGet();
        lastResets
                .asMap()
                .merge(
                        state,
                        new Resets(number, includeQuota ? number : 0),
                        (earlier, latest) -> new Resets(number, Math.max(earlier.ofQuotas(), latest.ofQuotas())));
        keepOnly(state, debt -> debt.limit().isQuota() && !includeQuota);
    }

    /** Returns whether a reset has erased that charge of a limit, so that its refund would be taken from a later one. */
    boolean wasResetSince(StateKey state, Limit limit, Entry charge) {
        Resets last = lastResets.getIfPresent(state);
        return last != null && (limit.isQuota() ? last.ofQuotas() : last.ofRates()) > charge.resetsBefore();
    }

    /** Removes the debts of up to so many clients on those shards, and returns the operations that pay them. */
    List<Operation> take(int clients, IntPredicate shards) {
        long now = clock.storeNow();
        List<Operation> payments = new ArrayList<>();
        for (StateKey state : debts.keySet().stream()
                .filter(each -> shards.test(each.shard()))
                .limit(clients)
                .toList()) {
            for (Debt debt : change(state, all -> List.of())) {
                if (debt.expiresAt() > now) {
                    payments.add(debt.payment(state, now));
                }
            }
        }
        return payments;
    }

    /** Returns each client's debts. */
    Map<StateKey, List<Debt>> all() {
        return Collections.unmodifiableMap(debts);
    }

    /** Returns the number of clients. */
    long size() {
        return debts.size();
    }
}
