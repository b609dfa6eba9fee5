package io.github.ratelimit.store.local;

import io.github.ratelimit.policy.Key;
import io.github.ratelimit.policy.Limit;

/**
 * The table of a quota. The counts belong to the {@link QuotaLedger}, which finds them by a slow, lasting digest; this
 * table only remembers the way there. So a quota never shares a count, however full the tables are.
 */
final class QuotaTable extends Table {

    private final String scope;
    private final QuotaLedger ledger;

    QuotaTable(String policy, Limit shape, Room room, QuotaLedger ledger) {
        super(shape, room);
        this.scope = policy + "\n" + shape.tally();
        this.ledger = ledger;
    }

    @Override
    Position newcomer(Key key, long digest, Limit limit, long now) {
        QuotaTally tally = ledger.find(key.sha256(scope), limit.assured());
        if (tally != null) {
            tally.advance(limit, now);
            return new Position(limit, tally);
        }
        Position refused = super.newcomer(key, digest, limit, now).standIn(0);
        refused.tally.take(limit, now, 0, limit.capacity());
        return refused;
    }

    @Override
    void keep(Position position, long digest, long now, long permits) {
        if (!position.approximate() && hasRoom()) {
            put(digest, position.tally);
        }
    }

    @Override
    void forget(Key key, long digest, long now) {
        Tally tally = find(key, digest, shape, now).tally;
        tally.refund(shape, now, tally.freshAt(shape), Limit.BOUNDLESS);
        super.forget(key, digest, now);
    }
}
