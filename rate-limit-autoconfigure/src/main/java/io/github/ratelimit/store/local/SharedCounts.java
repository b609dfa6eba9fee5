package io.github.ratelimit.store.local;

import io.github.ratelimit.policy.Limit;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;

/**
 * Counts for any number of keys in fixed memory: a count-min sketch for the current window and one for the previous.
 * Each key adds to two cells and reads the lower, so other keys can raise its count but never lower it.
 */
final class SharedCounts {

    /** 4 MB a window. Half a million keys leave most cells at zero or one. */
    private static final int MOST_CELLS = 1 << 20;

    private static final int[] NONE = {};

    /** At most what a key was charged in the window from {@code windowStart}, and in the one before. */
    record Estimate(long windowStart, long previous, long current) {}

    /** The sketches of a store. Limits with one span share one, so a flood of many policies takes no more memory. */
    static final class BySpan {

        private final ConcurrentMap<Long, SharedCounts> sketches = new ConcurrentHashMap<>();

        SharedCounts of(Limit limit) {
            return sketches.computeIfAbsent(span(limit), SharedCounts::new);
        }

        /** Returns a time within which the limit forgets a permit. */
        private static long span(Limit limit) {
            if (!limit.isBucket() || limit.count() == 0) {
                return limit.period();
            }
            long drain = Exact.quotient(limit.capacity(), limit.period(), limit.count() - 1, limit.count());
            // A power of two, so that limits from a database cannot multiply the sketches.
            return Long.highestOneBit(2 * drain - 1);
        }

        void release(long now) {
            sketches.values().forEach(sketch -> sketch.advance(now));
        }
    }

    private final long span;
    private final int cells;
    private long start = Long.MIN_VALUE;
    private int[] previous = NONE;
    private int[] current = NONE;

    private SharedCounts(long span) {
        this.span = span;
        // A short window sees few keys, and is replaced often.
        this.cells = (int) Long.highestOneBit(Math.max(256, Math.min(span / 2, MOST_CELLS)));
    }

    long span() {
        return span;
    }

    synchronized Estimate estimate(long digest, long now) {
        advance(now);
        return new Estimate(start, read(previous, digest), read(current, digest));
    }

    /** Adds a charge, and returns when it will be forgotten. */
    synchronized long add(long digest, long now, long permits) {
        advance(now);
        if (current == NONE) {
            current = new int[cells];
        }
        change(current, digest, permits);
        return start + 2 * span;
    }

    synchronized void refund(long digest, long chargedAt, long permits) {
        int[] window = chargedAt >= start ? current : previous;
        if (window != NONE && chargedAt >= start - span && read(window, digest) >= permits) {
            change(window, digest, -permits);
        }
    }

    private synchronized void advance(long now) {
        if (now >= start + span) {
            previous = now < start + 2 * span ? current : NONE;
            current = NONE;
            start = now - Math.floorMod(now, span);
        }
    }

    private long read(int[] window, long digest) {
        int count = window == NONE ? 0 : Math.min(window[firstCell(digest)], window[secondCell(digest)]);
        return count == Integer.MAX_VALUE ? Long.MAX_VALUE : count;
    }

    private void change(int[] window, long digest, long permits) {
        changeCell(window, firstCell(digest), permits);
        changeCell(window, secondCell(digest), permits);
    }

    /** A cell that has overflowed stays full: what it lost is unknown. */
    private static void changeCell(int[] window, int cell, long permits) {
        if (window[cell] != Integer.MAX_VALUE) {
            window[cell] = (int) Math.min(window[cell] + permits, Integer.MAX_VALUE);
        }
    }

    private int firstCell(long digest) {
        return (int) (digest >>> 8) & (cells - 1);
    }

    private int secondCell(long digest) {
        // Never the first cell, which would count the key twice.
        return firstCell(digest) ^ (((int) (digest >>> 36) & (cells - 1)) | 1);
    }
}
