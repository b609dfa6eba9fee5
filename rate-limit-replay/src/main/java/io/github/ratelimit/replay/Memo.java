package io.github.ratelimit.replay;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import java.security.SecureRandom;

/**
 * Remembers a number for each recent text, as logs repeat themselves. A text's digest and its answer stand side by side
 * in one array of fixed size, so a look-up is one memory access where a map of strings takes four.
 */
public final class Memo {

    public static final long UNKNOWN = Long.MIN_VALUE;

    /** Four pairs of digest and answer, which is one cache line. */
    private static final int BUCKET = 8;

    private final Hasher64 hasher = Hashing.komihash5_0(new SecureRandom().nextLong());
    private final long[] slots;
    private final int shift;

    /** Holds up to two to the power of {@code bits} answers. A newcomer pushes the oldest out of its bucket. */
    public Memo(int bits) {
        this.slots = new long[2 << bits];
        this.shift = Long.SIZE - Integer.numberOfTrailingZeros(slots.length / BUCKET);
    }

    /** Returns the answer, or {@link #UNKNOWN}. */
    public long get(String question) {
        long digest = digest(question);
        int first = bucket(digest);
        for (int slot = first; slot < first + BUCKET; slot += 2) {
            if (slots[slot] == digest) {
                return slots[slot + 1];
            }
        }
        return UNKNOWN;
    }

    /** Remembers the answer, and returns it. */
    public long put(String question, long answer) {
        long digest = digest(question);
        int first = bucket(digest);
        System.arraycopy(slots, first, slots, first + 2, BUCKET - 2);
        slots[first] = digest;
        slots[first + 1] = answer;
        return answer;
    }

    /** Never zero, which an empty slot holds. */
    private long digest(String text) {
        return hasher.hashCharsToLong(text) | 1;
    }

    private int bucket(long digest) {
        return BUCKET * (int) (digest >>> shift);
    }
}
