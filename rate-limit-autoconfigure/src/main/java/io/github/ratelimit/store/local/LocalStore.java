package io.github.ratelimit.store.local;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.policy.Key;
import io.github.ratelimit.policy.Limit;
import io.github.ratelimit.policy.Micros;
import io.github.ratelimit.store.Allowance;
import io.github.ratelimit.store.Store;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import org.jspecify.annotations.Nullable;

/** The store in this process's memory: a {@link Table} for each policy and tally name, and the quota ledger. */
public final class LocalStore implements Store {

    private record PolicyState(Blocks blocks, ConcurrentMap<String, Table> tables) {}

    private final RateLimitClock clock;
    private final Room room;
    private final QuotaLedger ledger;
    private final Locks locks = new Locks();
    private final SharedCounts.BySpan shared = new SharedCounts.BySpan();
    private final ConcurrentMap<String, PolicyState> policies = new ConcurrentHashMap<>();

    /** Creates the store, and loads the quota file if there is one. */
    public LocalStore(RateLimitClock clock, long maxKeys, long maxQuotaKeys, @Nullable QuotaFile quotaFile) {
        this.clock = clock;
        this.room = new Room(maxKeys);
        this.ledger = new QuotaLedger(quotaFile, maxQuotaKeys);
    }

    @Override
    public Allowance open(String policy, List<Limit> limits) {
        PolicyState state = stateOf(policy);
        Table[] tables = limits.stream()
                .map(limit -> state.tables().computeIfAbsent(limit.tally(), tally -> newTable(policy, limit)))
                .toArray(Table[]::new);
        return new LocalAllowance(clock, locks, state.blocks(), limits.toArray(Limit[]::new), tables);
    }

    private Table newTable(String policy, Limit limit) {
        return switch (limit.kind()) {
            case QUOTA -> new QuotaTable(policy, limit, room, ledger);
            // The requests in flight bound this table.
            case IN_FLIGHT -> new Table(limit, room);
            default -> new RateTable(policy, limit, room, shared);
        };
    }

    private PolicyState stateOf(String policy) {
        return policies.computeIfAbsent(policy, name -> new PolicyState(new Blocks(room), new ConcurrentHashMap<>()));
    }

    @Override
    public void block(String policy, Key key, long duration) {
        long digest = key.digest();
        synchronized (locks.of(digest)) {
            stateOf(policy).blocks().add(digest, Micros.now(clock) + duration);
        }
    }

    @Override
    public void reset(String policy, Key key, boolean includeQuota) {
        PolicyState state = stateOf(policy);
        long now = Micros.now(clock);
        long digest = key.digest();
        synchronized (locks.of(digest)) {
            state.blocks().remove(digest);
            for (Table table : state.tables().values()) {
                if (table.shape.isRate() || (includeQuota && table.shape.kind() == Limit.Kind.QUOTA)) {
                    table.forget(key, digest, now);
                }
            }
        }
    }

    @Override
    public long keysHeld() {
        return room.held();
    }

    @Override
    public long overflows() {
        return room.overflows() + ledger.overflows();
    }

    @Override
    public void maintain() {
        long now = Micros.now(clock);
        for (PolicyState state : policies.values()) {
            state.blocks().sweep(locks, now);
            state.tables().values().forEach(table -> table.sweep(locks, now));
        }
        shared.release(now);
        ledger.sweep(now);
    }

    @Override
    public void close() {
        ledger.close();
    }
}
