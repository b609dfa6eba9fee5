package io.github.ratelimit.internal.counter;

/** Decides how much memory the sliding logs may take for their slots. */
public interface SlotMemory {

    /** For counters that live no longer than a call. */
    SlotMemory UNBOUNDED = new SlotMemory() {
        @Override
        public boolean take(long bytes) {
            return true;
        }

        @Override
        public void giveBack(long bytes) {}
    };

    /** Returns whether a log may have this much more, and counts it as taken if so. */
    boolean take(long bytes);

    void giveBack(long bytes);
}
