package io.github.ratelimit.store.local;

/**
 * One key's use of one quota. The key's lock guards it like any tally. Changes take its monitor as well, which lets the
 * ledger's thread read it.
 */
final class QuotaTally extends WindowTally {

    final QuotaFile.Id id;
    private final QuotaLedger ledger;
    private boolean listed;
    private boolean unsaved;

    QuotaTally(QuotaLedger ledger, QuotaFile.Id id) {
        this.ledger = ledger;
        this.id = id;
    }

    /** Returns a tally from the file, for the ledger to list. */
    static QuotaTally restored(QuotaLedger ledger, QuotaFile.Entry entry) {
        QuotaTally tally = new QuotaTally(ledger, entry.id());
        tally.end = entry.end();
        tally.used = entry.used();
        tally.listed = true;
        return tally;
    }

    @Override
    synchronized void set(long end, long used) {
        boolean changed = used != this.used;
        super.set(end, used);
        if (changed && !listed && used > 0) {
            listed = true;
            ledger.list(this);
        }
        if (changed && listed && !unsaved) {
            unsaved = ledger.saveLater(this);
        }
    }

    synchronized QuotaFile.Entry entry() {
        return new QuotaFile.Entry(id, end, used);
    }

    /** Returns what to save. A change after this call queues the tally again. */
    synchronized QuotaFile.Entry takeUnsaved() {
        unsaved = false;
        return entry();
    }

    /** Leaves the ledger if nothing is left to remember. A request that still holds this tally lists it again. */
    synchronized void unlistIfFresh(long now) {
        if (!unsaved && (used == 0 || end <= now)) {
            listed = false;
            ledger.unlist(this);
        }
    }
}
