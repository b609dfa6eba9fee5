package io.github.ratelimit.internal.store.shared;

import static java.util.Objects.requireNonNullElse;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.store.FairShare;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Quota that was used while the server was away, summed by client and period until it can be added there. */
final class OwedUse {

    /** Stands for one charge. It says how many quotas this node had reset by then. */
    record Entry(long resetsBefore) {}

    private record Debt(Limit quota, long end, long permits, long chargedAt) {

        boolean sameCountAs(Debt other) {
            return end == other.end && quota.period() == other.quota.period();
        }
    }

    private final ConcurrentMap<StateKey, List<Debt>> debts = new ConcurrentHashMap<>();
    private final AtomicLong resets = new AtomicLong();

    /** The number of each client's last reset, for the clients that were reset lately. */
    private final Cache<StateKey, Long> lastReset =
            Caffeine.newBuilder().maximumSize(1_000).executor(Runnable::run).build();

    private final FairShare fairShare = new FairShare();
    private final AtomicBoolean reportedFull = new AtomicBoolean();
    private final String server;
    private final long maxKeys;
    private long sweptAt;

    OwedUse(String server, long maxKeys) {
        this.server = server;
        this.maxKeys = maxKeys;
    }

    /**
     * Returns whether there is room for the debts of a client that the {@link LocalFallback} does not count. One that is counted has found room
     * there. Only while reserving.
     */
    boolean admit(StateKey state, Key key, Limit quota, long now) {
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

    /** Notes a charge, or a refund, in the quota's period that holds {@code time}. */
    void add(StateKey state, Limit quota, long time, long permits) {
        Debt added = new Debt(quota, quota.windowEnd(time), permits, time);
        debts.compute(state, (same, before) -> plus(before == null ? List.of() : before, added));
    }

    private static @Nullable List<Debt> plus(List<Debt> before, Debt added) {
        List<Debt> after = new ArrayList<>(before.size() + 1);
        long permits = added.permits();
        long chargedAt = added.chargedAt();
        for (Debt debt : before) {
            if (debt.sameCountAs(added)) {
                permits += debt.permits();
                chargedAt = Math.min(chargedAt, debt.chargedAt());
            } else {
                after.add(debt);
            }
        }
        if (permits != 0) {
            after.add(new Debt(added.quota(), added.end(), Math.min(permits, Limit.BOUNDLESS), chargedAt));
        }
        return after.isEmpty() ? null : List.copyOf(after);
    }

    /** Drops the debts of periods that have ended, which the server would not add. Called from one thread. */
    void sweep(long now) {
        if (Math.abs(now - sweptAt) >= Micros.MINUTE) {
            sweptAt = now;
            debts.keySet().forEach(state -> debts.computeIfPresent(state, (same, before) -> running(before, now)));
        }
    }

    private static @Nullable List<Debt> running(List<Debt> debts, long now) {
        List<Debt> running = debts.stream().filter(debt -> debt.end() > now).toList();
        return running.isEmpty() ? null : List.copyOf(running);
    }

    Entry newEntry() {
        return new Entry(resets.get());
    }

    /** Drops what a client owes, as its quotas are reset. */
    void forget(StateKey state) {
        lastReset.put(state, resets.incrementAndGet());
        debts.remove(state);
    }

    /** Returns whether a reset has erased that charge, so that its refund would be taken from a later one. */
    boolean wasResetSince(StateKey state, Entry charge) {
        return requireNonNullElse(lastReset.getIfPresent(state), 0L) > charge.resetsBefore();
    }

    /** Removes the debts of up to so many clients on those shards, and returns the operations that pay them. */
    List<Operation> take(int clients, IntPredicate shards) {
        List<Operation> payments = new ArrayList<>();
        for (StateKey state : debts.keySet().stream()
                .filter(each -> shards.test(each.shard()))
                .limit(clients)
                .toList()) {
            for (Debt debt : Objects.requireNonNullElse(debts.remove(state), List.<Debt>of())) {
                payments.add(
                        new Operation.CatchUp(state, List.of(debt.quota()), List.of(debt.permits()), debt.chargedAt()));
            }
        }
        return payments;
    }

    /** Returns the number of clients. */
    long size() {
        return debts.size();
    }
}
