package io.github.ratelimit.replay.traffic;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.replay.ReplayException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Rows of numbers, sorted by the first, which is a time in milliseconds. Equal times keep their order of arrival.
 *
 * <p>Rows are sorted in runs of a fixed size, and each full run moves to a temporary file. A cursor merges the runs, so
 * the heap does not grow with the length of the log.
 */
final class SortedRows implements AutoCloseable {

    /** A time and a place within a run share one long while they are sorted. */
    private static final int PLACE_BITS = 20;

    private static final int NUMBERS_IN_RUN = 2_000_000;

    private final int width;
    private final List<LongBuffer> runs = new ArrayList<>();
    private LongBuffer pending;
    private @Nullable FileChannel file;

    SortedRows(int width) {
        this(width, Math.min(1 << PLACE_BITS, NUMBERS_IN_RUN / width));
    }

    SortedRows(int width, int rowsInRun) {
        this.width = width;
        this.pending = LongBuffer.allocate(width * rowsInRun);
    }

    void add(long[] row) {
        if (!pending.hasRemaining()) {
            spill();
        }
        pending.put(row);
    }

    /** Ends the adding. The last run stays in memory, so a short log needs no file. */
    void finish() {
        LongBuffer last = LongBuffer.allocate(pending.position());
        sortPendingInto(last);
        runs.add(last);
        pending = LongBuffer.allocate(0);
    }

    private void spill() {
        try {
            if (file == null) {
                file = FileChannel.open(
                        Files.createTempFile("rate-limit-replay", null),
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE,
                        StandardOpenOption.DELETE_ON_CLOSE);
            }
            ByteBuffer bytes = ByteBuffer.allocate(pending.position() * Long.BYTES);
            sortPendingInto(bytes.asLongBuffer());
            // Written, not mapped: a full disk must be an exception, not a fault.
            long start = file.position();
            while (bytes.hasRemaining()) {
                file.write(bytes);
            }
            runs.add(file.map(FileChannel.MapMode.READ_ONLY, start, bytes.capacity())
                    .asLongBuffer());
        } catch (IOException e) {
            throw ReplayException.cannot(
                    "sort the log in " + System.getProperty("java.io.tmpdir") + " (java.io.tmpdir)", e);
        }
    }

    private void sortPendingInto(LongBuffer sorted) {
        long[] rows = pending.array();
        long[] order = new long[pending.position() / width];
        Arrays.setAll(order, place -> (rows[place * width] << PLACE_BITS) | place);
        Arrays.sort(order);
        for (long entry : order) {
            sorted.put(rows, (int) (entry & ((1 << PLACE_BITS) - 1)) * width, width);
        }
        pending.clear();
    }

    Cursor cursor() {
        return new Cursor(runs, width);
    }

    @Override
    public void close() throws IOException {
        if (file != null) {
            file.close();
        }
    }

    /** One pass over the rows, independent of any other. */
    static final class Cursor {

        private final PriorityQueue<Run> waiting = new PriorityQueue<>();
        private final int width;
        private @Nullable Run current;

        private Cursor(List<LongBuffer> runs, int width) {
            this.width = width;
            for (int i = 0; i < runs.size(); i++) {
                if (runs.get(i).capacity() > 0) {
                    waiting.add(new Run(runs.get(i), i));
                }
            }
        }

        /** Moves to the next row, and returns whether there is one. */
        boolean next() {
            if (current != null && current.advance(width)) {
                Run rival = waiting.peek();
                if (rival == null || current.compareTo(rival) < 0) {
                    return true;
                }
                waiting.add(current);
            }
            current = waiting.poll();
            return current != null;
        }

        long get(int column) {
            Run run = requireNonNull(current);
            return run.rows.get(run.offset + column);
        }
    }

    private static final class Run implements Comparable<Run> {

        final LongBuffer rows;
        private final int arrival;
        int offset;
        private long time;

        Run(LongBuffer rows, int arrival) {
            this.rows = rows;
            this.arrival = arrival;
            this.time = rows.get(0);
        }

        boolean advance(int width) {
            offset += width;
            if (offset == rows.capacity()) {
                return false;
            }
            time = rows.get(offset);
            return true;
        }

        @Override
        public int compareTo(Run other) {
            return time != other.time ? Long.compare(time, other.time) : Integer.compare(arrival, other.arrival);
        }
    }
}
