package io.github.ratelimit.internal.store.state;

import io.github.ratelimit.internal.store.shared.ReplyReader;
import java.nio.ByteBuffer;

/** Reads what a {@link NumberWriter} wrote. For any other bytes it throws an {@link IllegalArgumentException} that says why. */
final class NumberReader implements ReplyReader {

    private final byte[] bytes;
    private final int end;
    private int position;

    NumberReader(byte[] bytes) {
        this.bytes = bytes;
        this.end = bytes.length - Integer.BYTES;
        require(
                end > 0 && ByteBuffer.wrap(bytes).getInt(end) == NumberWriter.checksum(bytes, end),
                "its checksum is wrong");
        require(next() == NumberWriter.VERSION, "it is in another version's format");
    }

    @Override
    public long next() {
        long number = 0;
        for (int shift = 0; ; shift += 7) {
            require(position < end, "it ends early");
            byte part = bytes[position++];
            number |= (part & 0x7fL) << shift;
            if (part >= 0) {
                return number;
            }
        }
    }

    long nextBetween(long least, long most) {
        long number = next();
        require(number >= least && number <= most, "a number is out of range");
        return number;
    }

    @Override
    public boolean nextFlag() {
        return next() != 0;
    }

    /** Reads how many items follow. */
    int nextSize() {
        return (int) nextBetween(0, end - position);
    }

    private static void require(boolean sound, String problem) {
        if (!sound) {
            throw new IllegalArgumentException(problem);
        }
    }
}
