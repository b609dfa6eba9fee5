package io.github.ratelimit.client;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.http.HeaderLines;
import java.time.DateTimeException;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** Reads {@code Retry-After} and the three families of rate limit headers. A malformed value is treated as absent. */
final class AdviceReader {

    private static final String CONCURRENCY_UNIT = "\"concurrent-requests\"";

    private static final Pattern NUMBER = Pattern.compile("[0-9]++(?:\\.[0-9]++)?");

    /** A reset value this large is read as Unix time, because as a delay it would be 31 years. */
    private static final double UNIX_SECONDS_FROM = 1e9;

    private static final double UNIX_MILLIS_FROM = 1e12;

    /** The cap on a wait that a server asks for. It exceeds any maxWait, and cannot overflow when added to a time. */
    private static final double MAX_WAIT_SECONDS = 366 * 86_400;

    /** How far the {@code Date} header may lag: it is rounded down, and servers reuse it for up to a second. */
    private static final double DATE_LAG_SECONDS = 2;

    private final HttpHeaders headers;
    private final long nowEpochNanos;

    private AdviceReader(HttpHeaders headers, long nowEpochNanos) {
        this.headers = headers;
        this.nowEpochNanos = nowEpochNanos;
    }

    static Advice read(int status, HttpHeaders headers, long nowEpochNanos) {
        AdviceReader reader = new AdviceReader(headers, nowEpochNanos);
        boolean refused = status == 429 || status == 503;
        Long retryAfter = refused ? reader.retryAfterNanos() : null;
        List<Advice.Limit> limits = reader.limits();
        if (retryAfter != null) {
            // The IETF draft gives Retry-After precedence over a limit's own reset time.
            limits.replaceAll(
                    limit -> limit.remaining() == 0 ? new Advice.Limit(limit.name(), 0, retryAfter, false) : limit);
            limits.add(0, new Advice.Limit(HttpHeaders.RETRY_AFTER, 0, retryAfter, false));
        }
        return new Advice(refused, retryAfter, limits);
    }

    private @Nullable Long retryAfterNanos() {
        Double seconds = number(headers.getFirst(HttpHeaders.RETRY_AFTER));
        if (seconds != null) {
            return nanos(seconds);
        }
        Double date = date(HttpHeaders.RETRY_AFTER);
        return date == null ? null : nanosUntil(date);
    }

    /** Reads only the most detailed header family that is present, because the families repeat each other. */
    private List<Advice.Limit> limits() {
        List<Advice.Limit> limits = ietfLimits();
        for (String family : List.of("RateLimit-", "X-RateLimit-")) {
            Double remaining = limits.isEmpty() ? number(headers.getFirst(family + "Remaining")) : null;
            if (remaining != null) {
                limits.add(new Advice.Limit(family, remaining.longValue(), resetAfterNanos(family + "Reset"), false));
            }
        }
        return limits;
    }

    /** Revision 12 of the draft says {@code a} and {@code w}; revisions 10 and 11 say {@code r} and {@code t}. */
    private List<Advice.Limit> ietfLimits() {
        List<String> policyLines = HeaderLines.of(headers, "RateLimit-Policy");
        // Parsing is most of a call's cost, and a policy is needed only if it caps concurrency.
        Map<String, Map<String, String>> policies =
                policyLines.stream().anyMatch(line -> line.contains(CONCURRENCY_UNIT))
                        ? StructuredList.parse(policyLines)
                        : Map.of();
        List<Advice.Limit> limits = new ArrayList<>();
        StructuredList.parse(HeaderLines.of(headers, "RateLimit")).forEach((name, status) -> {
            Map<String, String> policy = policies.getOrDefault(name, Map.of());
            Double concurrency = CONCURRENCY_UNIT.equals(policy.get("qu")) ? number(policy.get("q")) : null;
            Double remaining = number(status.getOrDefault("a", status.get("r")));
            Double reset = number(status.getOrDefault("w", status.get("t")));
            if (concurrency != null && concurrency >= 1) {
                limits.add(new Advice.Limit(name, concurrency.longValue(), 0, true));
            } else if (remaining != null) {
                limits.add(new Advice.Limit(name, remaining.longValue(), nanos(requireNonNullElse(reset, 0.0)), false));
            }
        });
        return limits;
    }

    /** Reads a reset header, in which servers send a delay, Unix seconds, Unix milliseconds or a date. */
    private long resetAfterNanos(String header) {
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

    /**
     * Returns the wait until a time that the server named. The local clock is more precise than the {@code Date}
     * header, so it is used unless the two disagree, in which case the server's clock counts.
     */
    private long nanosUntil(double unixSeconds) {
        double clientSeconds = nowEpochNanos / 1e9;
        Double serverSeconds = date(HttpHeaders.DATE);
        if (serverSeconds != null
                && (clientSeconds < serverSeconds || clientSeconds >= serverSeconds + DATE_LAG_SECONDS)) {
            return nanos(unixSeconds - serverSeconds);
        }
        return nanos(unixSeconds - clientSeconds);
    }

    private @Nullable Double date(String header) {
        try {
            ZonedDateTime date = headers.getFirstZonedDateTime(header);
            return date == null ? null : (double) date.toEpochSecond();
        } catch (IllegalArgumentException | DateTimeException malformed) {
            return null;
        }
    }

    private static @Nullable Double number(@Nullable String text) {
        return text != null && NUMBER.matcher(text.strip()).matches() ? Double.valueOf(text.strip()) : null;
    }

    private static long nanos(double seconds) {
        return Math.round(1e3 * Math.max(0, Math.min(seconds, MAX_WAIT_SECONDS))) * 1_000_000;
    }
}
