package io.github.ratelimit.internal.store.memory;

import io.github.ratelimit.internal.counter.Counter;
import io.github.ratelimit.internal.policy.Address;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.store.CounterStatus;
import io.github.ratelimit.internal.store.FairShare;
import org.jspecify.annotations.Nullable;

/**
 * The table of a rate. A new key that finds no room is judged on a counter that is filled from the {@link OverflowCounts}, and
 * its charge goes there. A key that gets an entry later starts from the same counts, so nobody is forgiven.
 *
 * <p>One address gets neither the last eighth of the entries nor so much of the overflow counts that others would notice.
 */
final class RateTable extends CounterTable {

    private final String policy;
    private final Blocks blocks;
    private final OverflowTables overflow;
    private final FairShare fairShare = new FairShare();
    private final OverflowNames names;

    /** Until when the overflow counts may hold charges of this table. */
    private volatile long overflowUntil = Long.MIN_VALUE;

    RateTable(String policy, Limit shape, KeyBudget budget, Blocks blocks, OverflowTables overflow) {
        super(shape, budget);
        this.policy = policy;
        this.blocks = blocks;
        this.overflow = overflow;
        this.names = new OverflowNames(budget);
    }

    @Override
    CounterStatus findWithoutEntry(Key key, Limit limit, long now, Access access) {
        // Only a key with an entry can earn a ban. Bans count as entries, so a flood cannot earn them without end.
        long held = size() + blocks.size();
        long mostEntries = held + budget.entriesLeft(held, entryBytes);
        Address origin = access == Access.RESERVE && FairShare.isShort(held, mostEntries) ? key.origin() : null;
        boolean getsEntry = held < mostEntries && isWithinShare(origin, now, held, mostEntries);
        if (!getsEntry && access.mayCharge()) {
            budget.overflowed(policy);
            long wait = origin == null ? 0 : overflow.of(limit).waitForRoom(origin, names.of(key.digest()), now);
            if (wait > 0) {
                return OverflowStatus.turnedAway(limit, newCounter(limit, now), now, wait);
            }
        }
        Counter counter = Counter.of(limit, budget);
        long stableFor = now < overflowUntil ? fill(counter, key.digest(), limit, now) : 0;
        counter.advance(limit, now);
        if (!getsEntry) {
            return OverflowStatus.estimated(limit, counter, stableFor);
        }
        if (stableFor > 0 && access.mayCharge()) {
            // It keeps its entry even if it is refused now, so that the wait which it is told holds.
            put(key, counter);
        }
        return new CounterStatus(limit, counter);
    }

    private boolean isWithinShare(@Nullable Address origin, long now, long held, long mostEntries) {
        if (origin == null) {
            return true;
        }
        long period = Math.max(shape.period(), Micros.MINUTE);
        return fairShare.admit(
                origin, now, now - Math.floorMod(now, period) + period, held, mostEntries - mostEntries / 8);
    }

    /** Charges the counter as late as each count could have been charged, and returns how long those counts last. */
    private long fill(Counter counter, long digest, Limit limit, long now) {
        OverflowCounts counts = overflow.of(limit);
        OverflowCounts.Estimate estimate = counts.estimate(names.of(digest), now);
        long start = estimate.windowStart();
        if (estimate.previous() > 0) {
            counter.advance(limit, start - 1);
            counter.take(limit, start - 1, 0, Math.min(estimate.previous(), limit.capacity()));
        }
        if (estimate.current() > 0) {
            counter.advance(limit, now);
            counter.take(limit, now, 0, Math.min(estimate.current(), limit.capacity()));
            return start + 2 * counts.span() - now;
        }
        return estimate.previous() > 0 ? start + counts.span() - now : 0;
    }

    @Override
    void keep(Key key, CounterStatus status, long now, long permits) {
        if (!(status instanceof OverflowStatus estimated)) {
            put(key, status.counter);
            return;
        }
        OverflowCounts counts = overflow.of(status.limit());
        long name = names.of(key.digest());
        long windowStart = counts.add(name, now, permits);
        estimated.chargedTo(name, windowStart);
        long until = windowStart + 2 * counts.span();
        names.keepUntil(key.digest(), until);
        if (until > overflowUntil) {
            extendOverflowUntil(until);
        }
    }

    private synchronized void extendOverflowUntil(long until) {
        overflowUntil = Math.max(overflowUntil, until);
    }

    @Override
    void reset(Key key, long now) {
        super.reset(key, now);
        if (now < overflowUntil && overflow.anyHolds(names.of(key.digest()), now)) {
            names.rename(key.digest(), overflowUntil);
        }
    }

    @Override
    void sweep(KeyLocks locks, StoreTime time) {
        super.sweep(locks, time);
        names.sweep(locks, time.now());
    }

    @Override
    void refund(Key key, CounterStatus charged, long now, long permits) {
        if (charged instanceof OverflowStatus estimated) {
            overflow.of(charged.limit()).refund(estimated.overflowName(), estimated.refundToken(), permits);
        } else {
            super.refund(key, charged, now, permits);
        }
    }
}
