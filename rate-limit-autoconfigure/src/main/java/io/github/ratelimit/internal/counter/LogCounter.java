package io.github.ratelimit.internal.counter;

import io.github.ratelimit.internal.policy.Limit;

/**
 * The sliding log: slots of permits in time order, each free one period after its time.
 *
 * <p>Up to {@link #EXACT_UP_TO} permits, each instant has a slot. Above that a slot gathers the permits of a hundredth
 * of the period and takes the time of its latest, so about a hundred slots serve any count, and no permit is free early.
 *
 * <p>The newest slot lives in fields, so a key that came once needs no array. The array grows only as the {@link SlotMemory}
 * allows. One that cannot grow gathers two slots into the later, which frees a permit half a period late at most.
 */
final class LogCounter extends Counter {

    private static final long EXACT_UP_TO = 128;
    private static final long[] NONE = {};

    /** The length of the array that comes with a key's entry in its table: three slots. */
    private static final int ASSURED_LENGTH = 6;

    /** How many of the saved numbers come before the older slots. */
    private static final int SAVED_HEAD = 4;

    private final SlotMemory memory;

    /** The slots before the newest, as pairs of time and permits, from index {@code from} up to {@code to}. */
    private long[] older = NONE;

    private int from;
    private int to;

    /** A copy of the time at {@code from}, so that most decisions need not read the array, and save a cache miss. */
    private long oldestTime;

    private long newestTime = Long.MIN_VALUE;
    private long newestPermits;
    private long newestOpened;
    private long used;

    /** Whether permits were put off for want of memory, so that a refund must look further for its slot. */
    private boolean coarse;

    /** Whether a slot may lie in the future for a good reason. */
    private boolean booked;

    LogCounter(SlotMemory memory) {
        this.memory = memory;
    }

    @Override
    public void advance(Limit limit, long now) {
        long expired = now - limit.period();
        if (used == 0 || newestTime <= expired) {
            releaseSlots();
            booked = false;
            used = 0;
            newestPermits = 0;
            newestTime = Math.max(newestTime, now);
            return;
        }
        while (from < to && oldestTime <= expired) {
            used -= older[from + 1];
            from += 2;
            noteOldest();
        }
    }

    @Override
    void releaseSlots() {
        if (older.length > ASSURED_LENGTH) {
            memory.giveBack((long) (older.length - ASSURED_LENGTH) * Long.BYTES);
        }
        coarse = false;
        older = NONE;
        from = 0;
        to = 0;
    }

    @Override
    public void recallFromFuture(Limit limit, long now, long tolerance) {
        if (booked || newestTime <= now + tolerance) {
            return;
        }
        while (from < to && older[to - 2] >= now) {
            newestPermits += older[to - 1];
            to -= 2;
        }
        newestTime = now;
        newestOpened = now;
    }

    private void noteOldest() {
        oldestTime = from < to ? older[from] : 0;
    }

    @Override
    public long used(Limit limit, long now) {
        return used;
    }

    @Override
    public long untilAtMost(Limit limit, long now, long level) {
        if (from < to && level == used - 1) {
            return oldestTime + limit.period() - now;
        }
        long left = used;
        for (int i = from; i < to; i += 2) {
            left -= older[i + 1];
            if (left <= level) {
                return older[i] + limit.period() - now;
            }
        }
        return newestTime + limit.period() - now;
    }

    @Override
    public long take(Limit limit, long now, long delay, long permits) {
        long time = Math.max(now + delay, newestTime);
        long added = Exact.countable(used, permits);
        if (added == 0) {
            return time;
        }
        booked |= delay > 0;
        if (newestPermits == 0) {
            newestOpened = time;
        } else if (time != newestTime && !gathers(limit, time - newestOpened) && makeRoomBefore(time)) {
            closeNewest();
            newestOpened = time;
        }
        newestTime = time;
        newestPermits += added;
        used += added;
        return time;
    }

    @Override
    public void takeInPast(Limit limit, long now, long time, long permits) {
        long added = Exact.countable(used, permits);
        if (added == 0 || time <= now - limit.period()) {
            return;
        }
        if (used == 0) {
            newestTime = time;
        }
        if (time >= newestTime || !makeRoomBefore(newestTime)) {
            take(limit, time, 0, added);
            return;
        }
        int slot = to;
        while (slot > from && older[slot - 2] > time) {
            slot -= 2;
        }
        System.arraycopy(older, slot, older, slot + 2, to - slot);
        older[slot] = time;
        older[slot + 1] = added;
        to += 2;
        used += added;
        noteOldest();
    }

    private static boolean gathers(Limit limit, long age) {
        return limit.count() > EXACT_UP_TO && age < limit.period() / 100;
    }

    /** Makes room in the array for the newest slot, or returns false if that had better gather the permits of this time. */
    private boolean makeRoomBefore(long time) {
        if (to < older.length) {
            return true;
        }
        int length = to - from;
        int wanted = Math.max(ASSURED_LENGTH, length + Math.max(4, length / 4 * 2));
        long moreBytes = (long) (wanted - Math.max(older.length, ASSURED_LENGTH)) * Long.BYTES;
        if (moreBytes < 0) {
            memory.giveBack(-moreBytes);
        }
        if (moreBytes <= 0 || memory.take(moreBytes)) {
            moveTo(new long[wanted]);
        } else if (from > 0) {
            moveTo(older);
        } else {
            return gatherClosest(time);
        }
        return true;
    }

    private void moveTo(long[] array) {
        System.arraycopy(older, from, array, 0, to - from);
        older = array;
        to -= from;
        from = 0;
    }

    /**
     * Moves one slot's permits to the next, where the slots on either side of it are closest in time. A slot's permits were
     * all taken after the slot before it, so that distance bounds how late they come free. The oldest is never put off.
     */
    private boolean gatherClosest(long time) {
        coarse = true;
        int closest = to;
        long least = time - older[to - 2];
        for (int slot = 2; slot < to; slot += 2) {
            long distance = (slot + 2 < to ? older[slot + 2] : newestTime) - older[slot - 2];
            if (distance < least) {
                closest = slot;
                least = distance;
            }
        }
        if (closest == to) {
            return false;
        }
        if (closest + 2 < to) {
            older[closest + 3] += older[closest + 1];
        } else {
            newestPermits += older[closest + 1];
        }
        remove(closest);
        return true;
    }

    private void remove(int slot) {
        System.arraycopy(older, slot + 2, older, slot, to - slot - 2);
        to -= 2;
        noteOldest();
    }

    private void closeNewest() {
        older[to++] = newestTime;
        older[to++] = newestPermits;
        noteOldest();
        newestPermits = 0;
    }

    @Override
    public void refund(Limit limit, long now, long refundToken, long permits) {
        if (used == 0 || refundToken <= now - limit.period() || refundToken > newestTime) {
            return;
        }
        // The charge is in the earliest slot that is not before its refund token.
        int slot = to;
        while (slot > from && older[slot - 2] >= refundToken) {
            slot -= 2;
        }
        if ((slot == to ? newestTime : older[slot]) - refundToken > limit.period() / (coarse ? 2 : 100)) {
            return;
        }
        if (slot == to) {
            refundNewest(now, permits);
        } else {
            refundOlder(slot, permits);
        }
    }

    private void refundNewest(long now, long permits) {
        long refunded = Math.min(permits, newestPermits);
        used -= refunded;
        newestPermits -= refunded;
        if (newestPermits == 0 && from < to) {
            newestPermits = older[--to];
            newestTime = older[--to];
            // When this slot opened is no longer known, so it must gather no more.
            newestOpened = 0;
        } else if (newestPermits == 0) {
            newestTime = Math.min(newestTime, now);
        }
    }

    private void refundOlder(int slot, long permits) {
        long refunded = Math.min(permits, older[slot + 1]);
        used -= refunded;
        older[slot + 1] -= refunded;
        if (older[slot + 1] == 0) {
            remove(slot);
        }
    }

    @Override
    public long newest() {
        return newestTime;
    }

    @Override
    public long freshAt(Limit limit) {
        return used == 0 ? Long.MIN_VALUE : newestTime + limit.period();
    }

    /** Each older slot is saved with its distance from the next, which is a much smaller number than its time. */
    @Override
    public long[] save() {
        long[] saved = new long[SAVED_HEAD + to - from];
        saved[0] = newestTime;
        saved[1] = newestPermits;
        saved[2] = newestOpened;
        saved[3] = (booked ? 1 : 0) | (coarse ? 2 : 0);
        long next = newestTime;
        for (int slot = to - 2, i = SAVED_HEAD; slot >= from; slot -= 2, i += 2) {
            saved[i] = next - older[slot];
            saved[i + 1] = older[slot + 1];
            next = older[slot];
        }
        return saved;
    }

    @Override
    public void restore(long[] saved) {
        requireSound(saved.length >= SAVED_HEAD && saved.length % 2 == 0);
        newestTime = saved[0];
        newestPermits = saved[1];
        newestOpened = saved[2];
        booked = (saved[3] & 1) != 0;
        coarse = (saved[3] & 2) != 0;
        used = newestPermits;
        to = saved.length - SAVED_HEAD;
        // With room for the slot that the next charge closes.
        older = to == 0 ? NONE : new long[to + 2];
        long time = newestTime;
        for (int slot = to - 2, i = SAVED_HEAD; slot >= 0; slot -= 2, i += 2) {
            time -= saved[i];
            older[slot] = time;
            older[slot + 1] = saved[i + 1];
            used += saved[i + 1];
        }
        noteOldest();
    }
}
