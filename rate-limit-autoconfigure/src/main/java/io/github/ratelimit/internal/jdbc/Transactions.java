package io.github.ratelimit.internal.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.store.shared.Batch;
import io.github.ratelimit.internal.store.shared.SharedStore;
import io.github.ratelimit.internal.store.state.BatchResult;
import io.github.ratelimit.internal.store.state.Reply;
import io.github.ratelimit.internal.support.LogThrottle;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What a link does to the table. Each method is one transaction, and does no harm if it is run again. */
final class Transactions {

    private static final System.Logger LOG = System.getLogger(SharedStore.class.getName());

    /** How long a node may be away, and still have a batch recognised that it sends again. */
    private static final long REPLY_LIFETIME_MICROS = Micros.DAY;

    private static final long LEAST_SLACK_MICROS = Micros.MINUTE;

    /** Rows expire by the database's clock, while a test's may stand still. */
    private static final long GRACE_ON_NODE_CLOCK_MICROS = 10 * Micros.MINUTE;

    private final RowIds ids;
    private final boolean databaseTime;
    private final LogThrottle unreadableRows;

    Transactions(RowIds ids, boolean databaseTime, LogThrottle unreadableRows) {
        this.ids = ids;
        this.databaseTime = databaseTime;
        this.unreadableRows = unreadableRows;
    }

    /** The sender's last reply is locked too, so a batch that is sent again waits for the fate of its first run. */
    Reply run(StateTable table, Batch batch) throws SQLException {
        String sender = ids.lastReply(batch.node());
        SortedSet<String> wanted = new TreeSet<>(List.of(sender));
        BatchResult.statesOf(batch).forEach(state -> wanted.add(state.name()));
        StateTable.Locked locked = table.lock(wanted);

        Reply last = lastReply(sender, locked);
        if (last != null && last.sequence() >= batch.sequence()) {
            table.rollBack();
            if (last.sequence() > batch.sequence()) {
                throw new SQLException("A later batch has overtaken this one.");
            }
            return last;
        }

        BatchResult result = BatchResult.of(
                batch,
                databaseTime ? OptionalLong.of(locked.time()) : OptionalLong.empty(),
                state -> locked.stateOf(state.name()),
                (state, problem) -> logUnreadable(state.name(), problem));
        List<Row> rows = new ArrayList<>(result.changes().size() + 1);
        rows.add(row(sender, result.reply().bytes(), REPLY_LIFETIME_MICROS, locked));
        for (BatchResult.Change change : result.changes()) {
            rows.add(row(change.state().name(), change.bytes(), change.lifetimeMicros(), locked));
        }
        commit(table, locked, rows, result.mustBeDurable());
        return result.reply();
    }

    private @Nullable Reply lastReply(String sender, StateTable.Locked locked) {
        byte[] stored = locked.stateOf(sender);
        try {
            return stored == null ? null : new Reply(stored);
        } catch (IllegalArgumentException e) {
            logUnreadable(sender, String.valueOf(e.getMessage()));
            return null;
        }
    }

    /**
     * A row expires somewhat later than it must, so that most updates can leave its expiry as it is. They then touch no index, and
     * PostgreSQL reclaims their space without a vacuum.
     */
    private Row row(String id, byte[] state, long lifetimeMicros, StateTable.Locked locked) {
        long earliest = locked.time() + lifetimeMicros + (databaseTime ? 0 : GRACE_ON_NODE_CLOCK_MICROS);
        long slack = Math.max(LEAST_SLACK_MICROS, lifetimeMicros / 4);
        Row old = locked.rows().get(id);
        if (old != null && old.expiresAt() >= earliest && old.expiresAt() <= earliest + 2 * slack) {
            return new Row(id, state, old.expiresAt());
        }
        return new Row(id, state, earliest + slack);
    }

    private static void commit(StateTable table, StateTable.Locked locked, List<Row> rows, boolean durable)
            throws SQLException {
        List<Row> inserts = new ArrayList<>();
        List<Row> updates = new ArrayList<>(rows.size());
        rows.forEach(row -> (locked.rows().containsKey(row.id()) ? updates : inserts).add(row));
        inserts.sort(Comparator.comparing(Row::id));
        table.commit(inserts, updates, durable);
    }

    private void logUnreadable(String id, String problem) {
        String skipped = unreadableRows.admit();
        if (skipped != null) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    "The row '" + id + "' of " + StateTable.NAME + " cannot be read, as " + problem
                            + ". It counts as a new client's, and is overwritten." + skipped);
        }
    }

    /** Returns the live changes. They are first replaced by {@code text} if they are as {@code expected}. */
    String exchangeOverrides(StateTable table, String expected, String text) throws SQLException {
        String id = ids.liveChanges();
        if (expected.equals(text)) {
            return textOf(table.read(id));
        }
        StateTable.Locked locked = table.lock(new TreeSet<>(List.of(id)));
        String stored = textOf(locked.stateOf(id));
        if (!stored.equals(expected)) {
            table.rollBack();
            return stored;
        }
        commit(table, locked, List.of(new Row(id, text.getBytes(UTF_8), text.isEmpty() ? 0 : Long.MAX_VALUE)), true);
        return text;
    }

    private static String textOf(byte @Nullable [] stored) {
        return stored == null ? "" : new String(stored, UTF_8);
    }
}
