package io.github.ratelimit.replay.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Splits bytes into lines of printable text. Control characters, colour codes, byte-order marks and bytes that are not UTF-8 are
 * dropped here, so no later step meets them. Unlike a {@code BufferedReader} it holds a bounded line, even through the
 * gigabytes of zeros that rotation by truncating can leave.
 */
final class Lines {

    /** Servers refuse requests far shorter than this. */
    static final int LONGEST = 64 * 1024;

    private static final byte ESCAPE = 0x1B;
    private static final Pattern STRAY = Pattern.compile("\\e\\[[0-9;]*[mK]|[\\p{C}\\p{Zl}\\p{Zp}\\uFFFD]");
    private static final Pattern SPACE = Pattern.compile("\\p{Zs}");

    private final InputStream in;
    private final byte[] buffer = new byte[LONGEST];
    private final byte[] line = new byte[2 * LONGEST + 1];
    private int position;
    private int limit;
    private int length;
    private boolean ascii;
    private boolean afterReturn;

    Lines(InputStream in) {
        this.in = in;
    }

    /** Returns the next line without outer spaces, or null after the last. */
    @Nullable
    String next() throws IOException {
        length = 0;
        ascii = true;
        while (position < limit || fill()) {
            copyPrintable();
            if (position < limit && endsLine(buffer[position++])) {
                return text();
            }
        }
        return length == 0 ? null : text();
    }

    /** Returns whether the last line was longer than {@link #LONGEST} bytes, and so is incomplete. */
    boolean wasTooLong() {
        return length > LONGEST;
    }

    private boolean fill() throws IOException {
        position = 0;
        limit = Math.max(0, in.read(buffer));
        return limit > 0;
    }

    private void copyPrintable() {
        int end = position;
        while (end < limit && buffer[end] >= ' ' && buffer[end] != 0x7F) {
            end++;
        }
        if (length <= LONGEST) {
            System.arraycopy(buffer, position, line, length, end - position);
            length += end - position;
        }
        position = end;
    }

    private boolean endsLine(byte special) {
        if (special == '\r' || special == '\n') {
            boolean restOfPair = special == '\n' && afterReturn && length == 0;
            afterReturn = special == '\r';
            return !restOfPair;
        }
        if ((special < 0 || special == '\t' || special == ESCAPE) && length <= LONGEST) {
            line[length++] = special == '\t' ? (byte) ' ' : special;
            ascii &= special == '\t';
        }
        return false;
    }

    private String text() {
        String text = new String(line, 0, length, UTF_8);
        return (ascii ? text : SPACE.matcher(STRAY.matcher(text).replaceAll("")).replaceAll(" ")).strip();
    }
}
