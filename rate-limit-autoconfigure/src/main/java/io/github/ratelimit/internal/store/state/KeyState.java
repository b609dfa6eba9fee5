package io.github.ratelimit.internal.store.state;

import io.github.ratelimit.internal.counter.Counter;
import io.github.ratelimit.internal.counter.SlotMemory;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.store.shared.StoredKinds;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** What one key has used under one policy, and its stored form. Later releases must read that form: see docs/jdbc.md. */
final class KeyState {

    /** Above any time, count or node, and far from overflow. */
    private static final long LARGEST_NUMBER = 1L << 56;

    /** A counter, and one of the limits that share it. */
    private record Count(Limit shape, Counter counter) {
        long freshAt() {
            return counter.freshAt(shape);
        }
    }

    /**
     * Stands for a count that a reset has erased, until that count would have ended. No charge from before the reset is refunded
     * from the count that follows.
     */
    private record ResetNote(Limit shape, long end, long stamp) {}

    private final long sender;
    private final long placesOfSender;
    private final List<Count> counts = new ArrayList<>(2);
    private final List<ResetNote> notes = new ArrayList<>(0);
    private long blockedUntil;

    /** Creates the state of a new key, as the node that has sent a batch sees it. */
    KeyState(long sender, long placesOfSender) {
        this.sender = sender;
        this.placesOfSender = placesOfSender;
    }

    Counter counterOf(Limit limit) {
        for (Count count : counts) {
            if (shareACounter(count.shape(), limit)) {
                return count.counter();
            }
        }
        Counter counter = limit.countsPlaces()
                ? new PlacesCounter(sender, placesOfSender)
                : Counter.of(limit, SlotMemory.UNBOUNDED);
        counts.add(new Count(limit, counter));
        return counter;
    }

    private static boolean shareACounter(Limit one, Limit other) {
        return one.kind() == other.kind() && one.period() == other.period();
    }

    /** Mends the rates that a step back of the server's clock has left in the future, where nothing would come free. */
    void recallFromFuture(long now) {
        for (Count count : counts) {
            if (count.shape().isRate()) {
                count.counter().recallFromFuture(count.shape(), now, Micros.SECOND);
            }
        }
    }

    long blockedFor(long now) {
        return Math.max(0, blockedUntil - now);
    }

    void blockUntil(long time) {
        blockedUntil = Math.max(blockedUntil, time);
    }

    /** Returns the stamp of the last reset that still matters, or zero. A stamp is a time, made unique. */
    long resetStamp() {
        long latest = 0;
        for (ResetNote note : notes) {
            latest = Math.max(latest, note.stamp());
        }
        return latest;
    }

    boolean wasResetSince(long stamp, Limit limit, long now) {
        return notes.stream()
                .anyMatch(note -> shareACounter(note.shape(), limit) && note.stamp() > stamp && note.end() > now);
    }

    void reset(boolean includeQuota, long now) {
        long stamp = Math.max(now, resetStamp() + 1);
        blockedUntil = 0;
        for (Count count : List.copyOf(counts)) {
            if (count.shape().isRate() || (includeQuota && count.shape().isQuota())) {
                counts.remove(count);
                if (count.freshAt() > now) {
                    noteReset(count, stamp);
                }
            }
        }
    }

    private void noteReset(Count erased, long stamp) {
        long end = erased.freshAt();
        for (ResetNote earlier : List.copyOf(notes)) {
            if (shareACounter(earlier.shape(), erased.shape())) {
                notes.remove(earlier);
                end = Math.max(end, earlier.end());
            }
        }
        notes.add(new ResetNote(erased.shape(), end, stamp));
    }

    /** Returns the time from which this equals a new key's state. */
    long freshAt() {
        long latest = blockedUntil;
        for (Count count : counts) {
            latest = Math.max(latest, count.freshAt());
        }
        for (ResetNote note : notes) {
            latest = Math.max(latest, note.end());
        }
        return latest;
    }

    /** Drops what has expired, and returns the stored form of the rest. */
    byte[] save(long now) {
        counts.removeIf(count -> count.freshAt() <= now);
        notes.removeIf(note -> note.end() <= now);
        NumberWriter out = new NumberWriter().put(blockedUntil > now ? blockedUntil : 0);
        out.put(counts.size());
        for (Count count : counts) {
            long[] saved = count.counter().save();
            putShape(out, count.shape())
                    .put(count.counter().hasRefusedSinceServed())
                    .put(saved.length);
            for (long number : saved) {
                out.put(number);
            }
        }
        out.put(notes.size());
        notes.forEach(note -> putShape(out, note.shape()).put(note.end()).put(note.stamp()));
        return out.toBytes();
    }

    /** Gives a new state what {@link #save} returned, or throws {@link IllegalArgumentException}. */
    void restore(byte[] stored) {
        NumberReader in = new NumberReader(stored);
        blockedUntil = nextNumber(in);
        for (int left = in.nextSize(); left > 0; left--) {
            Counter counter = counterOf(nextShape(in));
            if (in.nextFlag()) {
                counter.noteRefused();
            }
            long[] saved = new long[in.nextSize()];
            Arrays.setAll(saved, i -> nextNumber(in));
            counter.restore(saved);
        }
        for (int left = in.nextSize(); left > 0; left--) {
            notes.add(new ResetNote(nextShape(in), nextNumber(in), nextNumber(in)));
        }
    }

    private static NumberWriter putShape(NumberWriter out, Limit shape) {
        return out.put(StoredKinds.codeOf(shape.kind())).put(shape.period());
    }

    private static Limit nextShape(NumberReader in) {
        Limit.Kind kind = StoredKinds.kindOf((int) in.nextBetween(1, StoredKinds.LAST_CODE));
        return Limit.ofShape(kind, in.nextBetween(1, Micros.LONGEST));
    }

    private static long nextNumber(NumberReader in) {
        return in.nextBetween(0, LARGEST_NUMBER);
    }
}
