package io.github.ratelimit.client;

import static java.util.Objects.requireNonNullElse;

import java.time.DateTimeException;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** Reads {@code Retry-After} and the three families of rate limit headers. A value that makes no sense is absent. */
final class AdviceReader {

    private static final Pattern NUMBER = Pattern.compile("[0-9]++(?:\\.[0-9]++)?");

    /** A reset from here on is Unix time: as a wait it would be 31 years. */
    private static final double UNIX_SECONDS_FROM = 1e9;

    private static final double UNIX_MILLIS_FROM = 1e12;

    /** Longer than any budget, and short enough to add to a time. */
    private static final double LONGEST_SECONDS = 366 * 86_400;

    /** {@code Date} is rounded down, and servers reuse it for up to a second. */
    private static final double DATE_LAG_SECONDS = 2;

    private final HttpHeaders headers;
    private final long now;

    private AdviceReader(HttpHeaders headers, long now) {
        this.headers = headers;
        this.now = now;
    }

    static Advice read(int status, HttpHeaders headers, long now) {
        AdviceReader reader = new AdviceReader(headers, now);
        boolean refused = status == 429 || status == 503;
        Long retryAfter = refused ? reader.retryAfter() : null;
        List<Advice.Limit> limits = reader.limits();
        if (retryAfter != null) {
            // The IETF draft puts Retry-After before a limit's own reset.
            limits.replaceAll(
                    limit -> limit.remaining() == 0 ? new Advice.Limit(limit.name(), 0, retryAfter, false) : limit);
            limits.add(0, new Advice.Limit(HttpHeaders.RETRY_AFTER, 0, retryAfter, false));
        }
        return new Advice(refused, retryAfter, limits);
    }

    private @Nullable Long retryAfter() {
        Double seconds = number(headers.getFirst(HttpHeaders.RETRY_AFTER));
        if (seconds != null) {
            return nanos(seconds);
        }
        Double date = date(HttpHeaders.RETRY_AFTER);
        return date == null ? null : nanosUntil(date);
    }

    /** The families repeat each other, so only the most telling one is read. */
    private List<Advice.Limit> limits() {
        List<Advice.Limit> limits = ietfLimits();
        for (String family : List.of("RateLimit-", "X-RateLimit-")) {
            Double remaining = limits.isEmpty() ? number(headers.getFirst(family + "Remaining")) : null;
            if (remaining != null) {
                limits.add(new Advice.Limit(family, remaining.longValue(), resetIn(family + "Reset"), false));
            }
        }
        return limits;
    }

    /** Revision 12 of the draft says {@code a} and {@code w}; revisions 10 and 11 say {@code r} and {@code t}. */
    private List<Advice.Limit> ietfLimits() {
        Map<String, Map<String, String>> policies = StructuredList.parse(lines("RateLimit-Policy"));
        List<Advice.Limit> limits = new ArrayList<>();
        StructuredList.parse(lines("RateLimit")).forEach((name, standing) -> {
            Map<String, String> policy = policies.getOrDefault(name, Map.of());
            Double places = "\"concurrent-requests\"".equals(policy.get("qu")) ? number(policy.get("q")) : null;
            Double remaining = number(standing.getOrDefault("a", standing.get("r")));
            Double reset = number(standing.getOrDefault("w", standing.get("t")));
            if (places != null && places >= 1) {
                limits.add(new Advice.Limit(name, places.longValue(), 0, true));
            } else if (remaining != null) {
                limits.add(new Advice.Limit(name, remaining.longValue(), nanos(requireNonNullElse(reset, 0.0)), false));
            }
        });
        return limits;
    }

    /** Spring 6 and 7 share no getter for all of a field's lines as they were sent. */
    private List<String> lines(String header) {
        List<String> lines = new ArrayList<>();
        headers.forEach((name, values) -> {
            if (name.equalsIgnoreCase(header)) {
                lines.addAll(values);
            }
        });
        return lines;
    }

    /** Servers send a wait, Unix seconds, Unix milliseconds or a date under the same name. */
    private long resetIn(String header) {
        Double reset = number(headers.getFirst(header));
        if (reset == null) {
            Double date = date(header);
            return date == null ? 0 : nanosUntil(date);
        }
        if (reset < UNIX_SECONDS_FROM) {
            return nanos(reset);
        }
        return nanosUntil(reset < UNIX_MILLIS_FROM ? reset : reset / 1000);
    }

    /** Our clock is finer than {@code Date}, but where the two disagree, the server goes by its own. */
    private long nanosUntil(double unixSeconds) {
        double ours = now / 1e9;
        Double theirs = date(HttpHeaders.DATE);
        if (theirs != null && (ours < theirs || ours >= theirs + DATE_LAG_SECONDS)) {
            return nanos(unixSeconds - theirs);
        }
        return nanos(unixSeconds - ours);
    }

    private @Nullable Double date(String header) {
        try {
            ZonedDateTime date = headers.getFirstZonedDateTime(header);
            return date == null ? null : (double) date.toEpochSecond();
        } catch (IllegalArgumentException | DateTimeException junk) {
            return null;
        }
    }

    private static @Nullable Double number(@Nullable String text) {
        return text != null && NUMBER.matcher(text.strip()).matches() ? Double.valueOf(text.strip()) : null;
    }

    private static long nanos(double seconds) {
        return Math.round(1e3 * Math.max(0, Math.min(seconds, LONGEST_SECONDS))) * 1_000_000;
    }
}
