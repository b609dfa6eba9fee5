package io.github.ratelimit.replay.log;

import org.jspecify.annotations.Nullable;

/** The end of a log line: the combined format's referrer and user agent if they are there, then a forwarding header. */
public final class Extras {

    private final String line;
    private final int start;

    /** Where the quotes of the first two quoted fields stand, or -1. */
    private final int referrerOpens;

    private final int referrerCloses;
    private final int agentOpens;
    private final int agentCloses;

    Extras(String line, int start) {
        this.line = line;
        this.start = start;
        this.referrerOpens = line.indexOf('"', start);
        this.referrerCloses = closingQuote(line, referrerOpens);
        this.agentOpens = referrerCloses < 0 ? -1 : line.indexOf('"', referrerCloses + 1);
        this.agentCloses = closingQuote(line, agentOpens);
    }

    /** Returns the next quote that no backslash escapes, or -1. */
    static int closingQuote(String line, int opening) {
        int quote = opening < 0 ? -1 : line.indexOf('"', opening + 1);
        while (quote >= 0 && isEscaped(line, quote)) {
            quote = line.indexOf('"', quote + 1);
        }
        return quote;
    }

    private static boolean isEscaped(String line, int position) {
        int first = position;
        while (line.charAt(first - 1) == '\\') {
            first--;
        }
        return (position - first) % 2 == 1;
    }

    public @Nullable String referrer() {
        return agentOpens < 0 ? null : between(referrerOpens, referrerCloses);
    }

    public @Nullable String userAgent() {
        return agentCloses < 0 ? null : between(agentOpens, agentCloses);
    }

    /** Returns the first quoted field that follows the format's own, or else a bare list that follows them. */
    @Nullable
    String forwardedFor() {
        if (agentOpens >= 0 && agentCloses < 0) {
            return null;
        }
        int from = agentCloses < 0 ? start : agentCloses + 1;
        int opens = line.indexOf('"', from);
        if (opens >= 0) {
            int closes = closingQuote(line, opens);
            return closes < 0 ? null : between(opens, closes);
        }
        int first = LineParser.skipSpaces(line, from);
        int end = LineParser.endOfWord(line, first);
        while (end < line.length() && line.charAt(end - 1) == ',') {
            end = LineParser.endOfWord(line, end + 1);
        }
        String list = line.substring(first, end);
        // Formats often end in a duration, which is no header.
        return list.indexOf(':') < 0 && list.indexOf('.') == list.lastIndexOf('.') ? null : list;
    }

    private @Nullable String between(int opens, int closes) {
        return LineParser.unlessAbsent(line.substring(opens + 1, closes));
    }
}
