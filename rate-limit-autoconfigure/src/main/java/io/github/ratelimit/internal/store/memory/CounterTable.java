package io.github.ratelimit.internal.store.memory;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.github.ratelimit.internal.counter.Counter;
import io.github.ratelimit.internal.counter.Digest;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.store.CounterStatus;
import io.github.ratelimit.internal.store.MemoryBudget;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The counters of one policy for one algorithm and period, by key digest. Callers hold the key's lock.
 *
 * <p>The cache has no size bound and no expiry, because an evicted client is a forgiven client. A counter leaves only when
 * it equals a new one. This class keeps every key; its subclasses say what happens when there is no room.
 */
class CounterTable {

    /** One of the table's limits. The others have its kind and period, and may have other counts. */
    final Limit shape;

    final KeyBudget budget;
    final int entryBytes;

    private final boolean onCalendar;
    private final Cache<Digest, Counter> counters =
            Caffeine.newBuilder().executor(Runnable::run).build();
    private final AtomicLong size = new AtomicLong();

    /** No new counter starts before the time at which a dropped one expired, or a clock that steps back would free it early. */
    private final AtomicLong droppedUntil = new AtomicLong(Long.MIN_VALUE);

    private long lastSweep;

    CounterTable(Limit shape, KeyBudget budget) {
        this.shape = shape;
        this.budget = budget;
        this.onCalendar = shape.calendar() != null;
        this.entryBytes = switch (shape.kind()) {
            case SLIDING_LOG -> MemoryBudget.LARGEST_ENTRY_BYTES;
            // The counter itself belongs to the ledger.
            case QUOTA -> 44;
            default -> 104;
        };
    }

    /** Returns the one of a {@link StoreTime}'s two times that this table goes by. */
    final long timeOf(long clockNow, long calendarNow) {
        return onCalendar ? calendarNow : clockNow;
    }

    /** Returns the key's status as of {@code now}. A new key gets no entry until it is charged. */
    final CounterStatus find(Key key, Limit limit, long now, Access access) {
        Counter counter = counters.getIfPresent(new Digest(key.digest()));
        if (counter == null) {
            return findWithoutEntry(key, limit, Math.max(now, droppedUntil.get()), access);
        }
        if (access == Access.READ) {
            counter = counter.forReading();
        }
        counter.advance(limit, now);
        return new CounterStatus(limit, counter);
    }

    /** Returns the status of a key that has no entry, advanced to {@code now}. */
    CounterStatus findWithoutEntry(Key key, Limit limit, long now, Access access) {
        return new CounterStatus(limit, newCounter(limit, now));
    }

    final Counter newCounter(Limit limit, long now) {
        Counter counter = Counter.of(limit, budget);
        counter.advance(limit, now);
        return counter;
    }

    final void take(Key key, CounterStatus status, long now, long delayMicros, long permits) {
        status.take(now, delayMicros, permits);
        if (!status.counter.isInTable() && permits > 0) {
            keep(key, status, now, permits);
        }
    }

    /** Remembers what a key without an entry was just charged. */
    void keep(Key key, CounterStatus status, long now, long permits) {
        put(key, status.counter);
    }

    void refund(Key key, CounterStatus charged, long now, long permits) {
        Counter counter = find(key, charged.limit(), now, Access.ADJUST).counter;
        // A charge that was reset is gone, for as long as its count would have lasted. After that it has expired
        // anyway.
        if (!charged.counter.isErased() || charged.counter.freshAt(shape) <= now) {
            counter.refund(charged.limit(), now, charged.refundToken(), permits);
        }
        dropIfFresh(counter, now);
    }

    void reset(Key key, long now) {
        Counter counter = counters.getIfPresent(new Digest(key.digest()));
        if (counter != null) {
            drop(counter);
            counter.erase();
        }
    }

    final long size() {
        return size.get();
    }

    final void put(Key key, Counter counter) {
        counter.enterTable(key.digest());
        counters.put(counter, counter);
        size.incrementAndGet();
        budget.changeBy(1, entryBytes);
    }

    private void drop(Counter counter) {
        counters.invalidate(counter);
        counter.leaveTable();
        size.decrementAndGet();
        budget.changeBy(-1, entryBytes);
    }

    private void dropIfFresh(Counter counter, long now) {
        long freshAt = counter.freshAt(shape);
        if (counter.isInTable() && freshAt <= now) {
            if (freshAt > droppedUntil.get()) {
                droppedUntil.accumulateAndGet(freshAt, Math::max);
            }
            drop(counter);
        }
    }

    /**
     * Drops the counters that equal new ones, and mends those that a wrong clock has left in the future. It holds a lock for
     * one key at a time, so it stalls no request.
     */
    void sweep(KeyLocks locks, StoreTime time) {
        long start = now(time);
        long interval = Math.max(Micros.SECOND, Math.min(shape.period() / 8, Micros.MINUTE));
        if (Math.abs(start - lastSweep) < interval) {
            return;
        }
        lastSweep = start;
        droppedUntil.updateAndGet(until -> Counter.isFarAhead(until, start) ? start : until);
        for (Counter counter : counters.asMap().values()) {
            locks.withLock(counter.digest(), () -> {
                if (counter.isInTable()) {
                    // Read under the lock: by an earlier reading, a charge since then could lie in the future.
                    long now = now(time);
                    counter.recallFromFuture(shape, now, Counter.LONGEST_STEP_WAITED_OUT);
                    dropIfFresh(counter, now);
                }
            });
        }
    }

    final long now(StoreTime time) {
        long now = time.now();
        return timeOf(now, time.onCalendar(now));
    }
}
