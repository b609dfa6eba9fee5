package io.github.ratelimit.replay.log;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.util.Arrays;
import java.util.zip.GZIPInputStream;

/** The bytes of one log, unpacked if they are gzip, with a count of those read for showing progress. */
final class LogStream extends FilterInputStream {

    private static final byte[] GZIP = {0x1F, (byte) 0x8B};

    private long consumed;

    LogStream(InputStream in) {
        super(in);
    }

    /** Goes by the first bytes, as standard input has no name. */
    InputStream unpacked() throws IOException {
        PushbackInputStream stream = new PushbackInputStream(this, GZIP.length);
        byte[] first = stream.readNBytes(GZIP.length);
        stream.unread(first);
        return Arrays.equals(first, GZIP) ? new GZIPInputStream(stream, 64 * 1024) : stream;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
        int read = in.read(bytes, offset, length);
        consumed += Math.max(0, read);
        return read;
    }

    /** {@link GZIPInputStream} looks for a further member only if bytes are available, and a slow pipe has none yet. */
    @Override
    public int available() {
        return 1;
    }

    long consumed() {
        return consumed;
    }
}
