package io.github.ratelimit.replay.log;

import io.github.ratelimit.replay.Memo;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.util.Locale;

/** Reads the time of a log line, as the common log format or ISO 8601 writes it. */
final class Timestamps {

    private static final DateTimeFormatter COMMON = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .appendPattern("d/MMM/uuuu:HH:mm:ss")
            .appendLiteral(' ')
            .parseLenient()
            .appendOffset("+HH", "Z")
            .toFormatter(Locale.ENGLISH)
            .withResolverStyle(ResolverStyle.STRICT);

    /** The engine's clock counts nanoseconds in a long, which ends in 2262. */
    private static final Instant END = Instant.parse("2200-01-01T00:00:00Z");

    private final Memo minutes = new Memo(16);

    /** A formatter is slow, so it reads each minute once, and the seconds are added here. */
    long epochMillis(String text) throws UnreadableLine {
        int start = text.indexOf(':') + (text.indexOf('/') < 0 ? ":mm:" : ":HH:mm:").length();
        if (start + 2 > text.length()
                || text.charAt(start - 1) != ':'
                || !isDigit(text, start, '5')
                || !isDigit(text, start + 1, '9')) {
            return parse(text);
        }
        long millis = 1_000L * Integer.parseInt(text, start, start + 2, 10);
        int end = start + 2;
        if (text.startsWith(".", end)) {
            for (int worth = 100; isDigit(text, ++end, '9'); worth /= 10) {
                millis += (long) worth * (text.charAt(end) - '0');
            }
        }
        String minute = text.substring(0, start) + "00" + text.substring(end);
        long known = minutes.get(minute);
        return millis + (known != Memo.UNKNOWN ? known : minutes.put(minute, parse(minute)));
    }

    private static boolean isDigit(String text, int at, char highest) {
        return at < text.length() && text.charAt(at) >= '0' && text.charAt(at) <= highest;
    }

    private static long parse(String text) throws UnreadableLine {
        Instant time;
        try {
            time = (text.indexOf('/') < 0 ? DateTimeFormatter.ISO_OFFSET_DATE_TIME : COMMON).parse(text, Instant::from);
        } catch (DateTimeParseException e) {
            throw new UnreadableLine("its time is not like [17/May/2026:10:05:03 +0000]");
        }
        if (time.isBefore(Instant.EPOCH) || !time.isBefore(END)) {
            throw new UnreadableLine("its year is not between 1970 and 2199");
        }
        return time.toEpochMilli();
    }
}
