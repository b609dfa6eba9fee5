package io.github.ratelimit.replay;

import java.io.PrintWriter;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** Says how far a long run has come. A short one stays silent. */
public final class Progress {

    private static final long INTERVAL = TimeUnit.SECONDS.toNanos(2);

    private final PrintWriter out;
    private final boolean terminal;
    private final LongSupplier nanoTime;
    private long lastShown;
    private int width;

    /** On a terminal, one line is rewritten; elsewhere each update is a line of its own. */
    public Progress(PrintWriter out, boolean terminal, LongSupplier nanoTime) {
        this.out = out;
        this.terminal = terminal;
        this.nanoTime = nanoTime;
        this.lastShown = nanoTime.getAsLong();
    }

    /** Returns whether a loop that has made so many rounds should call {@link #show}. */
    public static boolean isDue(long rounds) {
        return rounds > 0 && rounds % 10_000 == 0;
    }

    /** Shows the activity, with its share done if {@code total} is positive. */
    public synchronized void show(String activity, long done, long total) {
        long now = nanoTime.getAsLong();
        if (now - lastShown < INTERVAL) {
            return;
        }
        lastShown = now;
        String line = activity + (total > 0 ? " (" + Math.min(100, 100 * done / total) + "%)" : "");
        clear();
        width = terminal ? line.length() : 0;
        out.print(terminal ? line : line + System.lineSeparator());
        out.flush();
    }

    public synchronized void clear() {
        if (width > 0) {
            out.print("\r" + " ".repeat(width) + "\r");
            out.flush();
            width = 0;
        }
    }
}
