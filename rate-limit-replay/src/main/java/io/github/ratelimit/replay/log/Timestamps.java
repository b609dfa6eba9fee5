package io.github.ratelimit.replay.log;

import io.github.ratelimit.replay.Memo;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.util.Locale;

/** Reads the time of a log line, as the common log format or ISO 8601 writes it. */
final class Timestamps {

    private static final DateTimeFormatter COMMON = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .appendPattern("d/MMM/uuuu:HH:mm:ss")
            .optionalStart()
            .appendFraction(ChronoField.NANO_OF_SECOND, 1, 9, true)
            .optionalEnd()
            .appendLiteral(' ')
            .parseLenient()
            .appendOffset("+HH", "Z")
            .toFormatter(Locale.ENGLISH)
            .withResolverStyle(ResolverStyle.STRICT);

    /** The engine's clock counts nanoseconds in a long, which ends in 2262. */
    private static final Instant END = Instant.parse("2200-01-01T00:00:00Z");

    private final Memo<Long> known = new Memo<>();

    long epochMillis(String text) throws UnreadableLine {
        Long millis = known.get(text);
        return millis != null ? millis : known.put(text, parse(text));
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
