package io.github.ratelimit.internal.store.memory;

import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.store.CounterStatus;

/**
 * The table of a quota. The counts belong to the {@link QuotaLedger}, which finds them by a slow, lasting digest; this
 * table only remembers the way there. So a quota never shares a count, however full the tables are.
 */
final class QuotaTable extends CounterTable {

    private final String scope;
    private final QuotaLedger ledger;

    QuotaTable(String policy, Limit shape, KeyBudget budget, QuotaLedger ledger) {
        super(shape, budget);
        this.scope = policy + "\n" + shape.counter();
        this.ledger = ledger;
    }

    @Override
    CounterStatus findWithoutEntry(Key key, Limit limit, long now, Access access) {
        QuotaCounter counter = ledger.find(key.sha256(scope));
        if (access == Access.RESERVE && !counter.isListed() && !ledger.admit(key, limit, now)) {
            return OverflowStatus.turnedAway(limit, newCounter(limit, now), now, limit.windowEnd(now) - now);
        }
        counter.advance(limit, now);
        return new CounterStatus(limit, counter);
    }

    @Override
    void keep(Key key, CounterStatus status, long now, long permits) {
        if (budget.entriesLeft(size(), entryBytes) > 0) {
            put(key, status.counter);
        }
    }

    @Override
    void reset(Key key, long now) {
        QuotaCounter counter = (QuotaCounter) find(key, shape, now, Access.ADJUST).counter;
        super.reset(key, now);
        counter.discard();
    }
}
