package io.github.ratelimit.internal.store.state;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32;

/** Writes the stored form of a list of numbers: the format's version, each number in LEB128, and a CRC-32 of all that. */
final class NumberWriter {

    static final int VERSION = 1;

    private static final int MOST_BYTES_OF_A_NUMBER = 10;

    private byte[] bytes = new byte[64];
    private int size;

    NumberWriter() {
        put(VERSION);
    }

    NumberWriter put(long number) {
        if (size + MOST_BYTES_OF_A_NUMBER > bytes.length) {
            bytes = Arrays.copyOf(bytes, 2 * bytes.length);
        }
        long rest = number;
        for (; rest >>> 7 != 0; rest >>>= 7) {
            bytes[size++] = (byte) (rest | 0x80);
        }
        bytes[size++] = (byte) rest;
        return this;
    }

    NumberWriter put(boolean flag) {
        return put(flag ? 1 : 0);
    }

    byte[] toBytes() {
        return ByteBuffer.allocate(size + Integer.BYTES)
                .put(bytes, 0, size)
                .putInt(checksum(bytes, size))
                .array();
    }

    static int checksum(byte[] bytes, int length) {
        CRC32 crc = new CRC32();
        crc.update(bytes, 0, length);
        return (int) crc.getValue();
    }
}
