package io.github.ratelimit.store.local;

import io.github.ratelimit.policy.Key;
import io.github.ratelimit.policy.Limit;
import io.github.ratelimit.store.Standing;
import java.util.concurrent.ThreadLocalRandom;

/**
 * The table of a rate. A newcomer that finds no room is judged on a stand-in tally, filled from the {@link SharedCounts},
 * and its charge goes there. A key that gets a place later starts from the same counts, so nobody is forgiven.
 */
final class RateTable extends Table {

    private final String policy;
    private final SharedCounts.BySpan shared;

    /** Keeps this table's keys apart from other tables' in the shared counts. */
    private final long salt = ThreadLocalRandom.current().nextLong();

    /** Until when the shared counts may hold charges of this table. */
    private volatile long sharedUntil = Long.MIN_VALUE;

    RateTable(String policy, Limit shape, Room room, SharedCounts.BySpan shared) {
        super(shape, room);
        this.policy = policy;
        this.shared = shared;
    }

    @Override
    Position newcomer(Key key, long digest, Limit limit, long now) {
        Tally tally = Tally.of(limit);
        long stableFor = now < sharedUntil ? fill(tally, digest, limit, now) : 0;
        tally.advance(limit, now);
        Position position = new Position(limit, tally);
        if (!hasRoom()) {
            room.overflowed(policy);
            return position.standIn(stableFor);
        }
        if (stableFor > 0) {
            // It keeps its place even if it is refused now, so that the wait which it is told holds.
            put(digest, tally);
        }
        return position;
    }

    /** Charges the tally as late as each count could have been charged, and returns how long those counts last. */
    private long fill(Tally tally, long digest, Limit limit, long now) {
        SharedCounts counts = shared.of(limit);
        SharedCounts.Estimate estimate = counts.estimate(digest + salt, now);
        long start = estimate.windowStart();
        if (estimate.previous() > 0) {
            tally.advance(limit, start - 1);
            tally.take(limit, start - 1, 0, Math.min(estimate.previous(), limit.capacity()));
        }
        if (estimate.current() > 0) {
            tally.advance(limit, now);
            tally.take(limit, now, 0, Math.min(estimate.current(), limit.capacity()));
            return start + 2 * counts.span() - now;
        }
        return estimate.previous() > 0 ? start + counts.span() - now : 0;
    }

    @Override
    void keep(Position position, long digest, long now, long permits) {
        if (!position.approximate()) {
            put(digest, position.tally);
            return;
        }
        long until = shared.of(position.limit()).add(digest + salt, now, permits);
        if (until > sharedUntil) {
            extendSharedUntil(until);
        }
    }

    private synchronized void extendSharedUntil(long until) {
        sharedUntil = Math.max(sharedUntil, until);
    }

    @Override
    void refund(Key key, long digest, Standing charged, long chargedAt, long now, long permits) {
        if (charged.approximate()) {
            shared.of(charged.limit()).refund(digest + salt, chargedAt, permits);
        } else {
            super.refund(key, digest, charged, chargedAt, now, permits);
        }
    }
}
