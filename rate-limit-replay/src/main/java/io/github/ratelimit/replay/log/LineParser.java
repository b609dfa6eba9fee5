package io.github.ratelimit.replay.log;

import org.jspecify.annotations.Nullable;

/** Reads the common and combined log formats: {@code peer - user [time] "request" status size extras}. */
final class LineParser {

    private static final int LONGEST_PEER = 255;
    private static final int LONGEST_METHOD = 20;

    private final Timestamps timestamps = new Timestamps();

    LogLine parse(String line) throws UnreadableLine {
        int timeCloses = endOfTime(line);
        int timeOpens = line.lastIndexOf('[', timeCloses);
        if (timeOpens < 0) {
            throw new UnreadableLine("it has no [time] followed by a \"request\"");
        }
        long time = timestamps.epochMillis(line.substring(timeOpens + 1, timeCloses));

        int requestOpens = skipSpaces(line, timeCloses + 1);
        int requestCloses = Extras.closingQuote(line, requestOpens);
        while (requestCloses >= 0 && !isStatus(line, skipSpaces(line, requestCloses + 1))) {
            requestCloses = Extras.closingQuote(line, requestCloses);
        }
        if (requestCloses < 0) {
            throw new UnreadableLine("no status follows its request");
        }
        int statusAt = skipSpaces(line, requestCloses + 1);
        int status = Integer.parseInt(line, statusAt, statusAt + 3, 10);
        Extras extras = new Extras(line, endOfWord(line, skipSpaces(line, statusAt + 3)));

        // The peer stands before the identd field, which is a dash. A virtual host or a log shipper's tag may precede
        // it.
        String head = line.substring(0, timeOpens);
        int dash = head.indexOf(" - ");
        String upToPeer =
                head.substring(0, dash < 0 ? endOfWord(head, 0) : dash).strip();
        String peer = upToPeer.substring(Math.max(upToPeer.lastIndexOf(' '), upToPeer.lastIndexOf(',')) + 1);
        if (!isPeer(peer)) {
            throw new UnreadableLine("it does not start with an address or a host name");
        }
        String hops = upToPeer.indexOf(',') < 0 ? null : upToPeer;
        int identEnds = endOfWord(head, skipSpaces(head, upToPeer.length()));
        String user = unlessAbsent(head.substring(identEnds).strip());

        String sent = withoutProtocol(line.substring(requestOpens + 1, requestCloses));
        int mark = sent.indexOf('?');
        String request = requestForPath(mark < 0 ? sent : sent.substring(0, mark));
        return new LogLine(peer, hops, user, time, request, mark < 0 ? null : sent.substring(mark + 1), status, extras);
    }

    private static int endOfTime(String line) {
        int bracket = line.indexOf(']');
        while (bracket >= 0 && !line.startsWith("\"", skipSpaces(line, bracket + 1))) {
            bracket = line.indexOf(']', bracket + 1);
        }
        return bracket;
    }

    private static boolean isStatus(String line, int at) {
        for (int i = at; i < at + 3; i++) {
            if (i >= line.length() || !isDigit(line.charAt(i))) {
                return false;
            }
        }
        return at + 3 == line.length() || line.charAt(at + 3) == ' ';
    }

    private static boolean isPeer(String text) {
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (!isDigit(c) && !isLetter(c) && ".:-_[]%".indexOf(c) < 0) {
                return false;
            }
        }
        return !text.isEmpty() && text.length() <= LONGEST_PEER && (text.charAt(0) != '-' || text.length() == 1);
    }

    private static String withoutProtocol(String request) {
        int space = request.lastIndexOf(' ');
        return request.regionMatches(true, space + 1, "HTTP/", 0, 5)
                ? request.substring(0, Math.max(0, space)).strip()
                : request;
    }

    /** Returns "METHOD /path". A whole URL loses its scheme, credentials and host. */
    private static @Nullable String requestForPath(String request) {
        int methodEnds = 0;
        while (methodEnds < request.length()
                && (isLetter(request.charAt(methodEnds)) || (methodEnds > 0 && request.charAt(methodEnds) == '-'))) {
            methodEnds++;
        }
        if (methodEnds == 0 || methodEnds > LONGEST_METHOD || !request.startsWith(" ", methodEnds)) {
            return null;
        }
        int target = skipSpaces(request, methodEnds);
        if (request.startsWith("http://", target) || request.startsWith("https://", target)) {
            int path = request.indexOf('/', request.indexOf("//", target) + 2);
            return request.substring(0, methodEnds + 1) + (path < 0 ? "/" : request.substring(path));
        }
        if (!request.startsWith("/", target)) {
            return null;
        }
        return target == methodEnds + 1 ? request : request.substring(0, methodEnds + 1) + request.substring(target);
    }

    private static boolean isDigit(char c) {
        return c >= '0' && c <= '9';
    }

    private static boolean isLetter(char c) {
        return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z');
    }

    static int skipSpaces(String text, int from) {
        int position = from;
        while (position < text.length() && text.charAt(position) == ' ') {
            position++;
        }
        return position;
    }

    static int endOfWord(String text, int from) {
        int space = text.indexOf(' ', from);
        return space < 0 ? text.length() : space;
    }

    static @Nullable String unlessAbsent(String field) {
        return field.isEmpty() || field.equals("-") || field.equals("\"\"") ? null : field;
    }
}
