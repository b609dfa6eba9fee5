package io.github.ratelimit.internal.store.memory;

import io.github.ratelimit.internal.counter.WindowCounter;
import io.github.ratelimit.internal.policy.Limit;

/**
 * One key's use of one quota. The key's lock guards it like any counter. Changes take its monitor as well, which lets the
 * ledger's thread read it.
 */
final class QuotaCounter extends WindowCounter {

    final QuotaFile.Id id;
    private final QuotaLedger ledger;
    private boolean listed;
    private boolean unsaved;

    /** The end that the count had before it was recalled from the future, or zero. It is this end that is saved. */
    private long doubtedEnd;

    QuotaCounter(QuotaLedger ledger, QuotaFile.Id id) {
        this.ledger = ledger;
        this.id = id;
    }

    /** Returns a counter from the file, for the ledger to list. */
    static QuotaCounter restored(QuotaLedger ledger, QuotaFile.Entry entry) {
        QuotaCounter counter = new QuotaCounter(ledger, entry.id());
        counter.end = entry.end();
        counter.used = entry.used();
        counter.listed = true;
        return counter;
    }

    /** A count from the file is first seen with its period here. */
    @Override
    public void advance(Limit limit, long now) {
        if (now >= end) {
            startPeriod(limit, now);
        } else {
            recallFromFuture(limit, now, LONGEST_STEP_WAITED_OUT);
        }
    }

    /** A clock that skips whole periods to land in the doubted one was itself wrong, and the count stands. */
    private synchronized void startPeriod(Limit limit, long now) {
        long next = limit.windowEnd(now);
        boolean vindicated = next == doubtedEnd;
        doubtedEnd = 0;
        set(next, vindicated ? used : 0);
    }

    @Override
    public void recallFromFuture(Limit limit, long now, long tolerance) {
        if (endsAhead(limit, now, tolerance)) {
            doubt(limit, now);
        }
    }

    private synchronized void doubt(Limit limit, long now) {
        long present = limit.windowEnd(now);
        doubtedEnd = end > limit.windowEnd(present) ? Math.max(doubtedEnd, end) : doubtedEnd;
        set(present, used);
    }

    @Override
    protected synchronized void set(long end, long used) {
        boolean changed = used != this.used || (used > 0 && end < this.end);
        super.set(end, used);
        if (changed && !listed && used > 0) {
            listed = true;
            ledger.list(this);
        }
        if (changed && listed && !unsaved) {
            unsaved = ledger.saveLater(this);
        }
    }

    /** A counter that was discarded holds nothing, but its charges must not be refunded before its period ends. */
    @Override
    public long freshAt(Limit limit) {
        return isErased() ? end : super.freshAt(limit);
    }

    synchronized boolean isListed() {
        return listed;
    }

    synchronized QuotaFile.Entry entry() {
        return new QuotaFile.Entry(id, Math.max(end, doubtedEnd), used);
    }

    /** Returns what to save. A change after this call queues the counter again. */
    synchronized QuotaFile.Entry takeUnsaved() {
        unsaved = false;
        return entry();
    }

    /** Leaves the ledger if nothing is left to remember. A request that still holds this counter lists it again. */
    synchronized void unlistIfFresh(long now) {
        if (!unsaved && (used == 0 || Math.max(end, doubtedEnd) <= now)) {
            listed = false;
            ledger.unlist(this);
        }
    }

    /** Saves a count of zero, and leaves the ledger for good. The key's next charge goes to a new counter. */
    synchronized void discard() {

        set(end, 0);
        erase();
        listed = false;
        ledger.unlist(this);
    }
}
