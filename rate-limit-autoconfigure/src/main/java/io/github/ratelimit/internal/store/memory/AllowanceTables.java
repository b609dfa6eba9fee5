package io.github.ratelimit.internal.store.memory;

import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.store.Claim;
import io.github.ratelimit.internal.store.CounterStatus;
import io.github.ratelimit.internal.store.Mutation;

/** The tables that hold one allowance's counters, in the order of its limits. Callers hold the key's lock. */
final class AllowanceTables {

    final MemoryStore store;

    private final Blocks blocks;
    private final Limit[] limits;
    private final CounterTable[] tables;

    AllowanceTables(MemoryStore store, Blocks blocks, Limit[] limits, CounterTable[] tables) {
        this.store = store;
        this.blocks = blocks;
        this.limits = limits;
        this.tables = tables;
    }

    /** The first half of a decision: answers whether the claim fits, and takes nothing. */
    void judge(Claim claim, long clockNow, long calendarNow, Access access) {
        claim.answer(calendarNow, blocks.remaining(claim.key().digest(), clockNow));
        for (int i = 0; i < limits.length; i++) {
            long now = tables[i].timeOf(clockNow, calendarNow);
            CounterStatus status = tables[i].find(claim.key(), limits[i], now, access);
            status.judge(now, claim.cost(), claim.maxWaitMicros());
            claim.setStatus(i, status);
        }
    }

    /** The second half for a claim that is granted. */
    void take(Claim claim, long clockNow, long calendarNow) {
        long delayMicros = claim.delayMicros();
        for (int i = 0; i < limits.length; i++) {
            long now = tables[i].timeOf(clockNow, calendarNow);
            CounterStatus status = (CounterStatus) claim.status(i);
            tables[i].take(claim.key(), status, now, delayMicros, limits[i].weight(claim.cost()));
            status.finish(now);
        }
        claim.markTaken();
    }

    /** The second half for any other claim. */
    void decline(Claim claim, long clockNow, long calendarNow, Access access) {
        for (int i = 0; i < limits.length; i++) {
            CounterStatus status = (CounterStatus) claim.status(i);
            if (access != Access.READ) {
                status.noteIfRefused();
            }
            status.finish(tables[i].timeOf(clockNow, calendarNow));
        }
    }

    void refund(Mutation.Refund refund, long clockNow, long calendarNow) {
        Claim charged = refund.charged();
        for (int i = 0; i < limits.length; i++) {
            long permits = refund.permits().applyAsLong(limits[i]);
            if (permits > 0) {
                tables[i].refund(
                        charged.key(),
                        (CounterStatus) charged.status(i),
                        tables[i].timeOf(clockNow, calendarNow),
                        permits);
            }
        }
    }

    void overrun(Mutation.Overrun overrun, long clockNow, long calendarNow) {
        Claim receipt = overrun.receipt();
        receipt.answer(calendarNow, 0);
        for (int i = 0; i < limits.length; i++) {
            long now = tables[i].timeOf(clockNow, calendarNow);
            long permits = overrun.permits().applyAsLong(limits[i]);
            CounterStatus status =
                    tables[i].find(receipt.key(), limits[i], now, permits > 0 ? Access.ADJUST : Access.READ);
            status.readCount(now);
            if (permits > 0) {
                tables[i].take(receipt.key(), status, now, 0, permits);
            }
            receipt.setStatus(i, status);
        }
        receipt.markTaken();
    }
}
