package io.github.ratelimit.internal.http;

import io.github.ratelimit.internal.config.RateLimitProperties;
import io.github.ratelimit.internal.engine.LimitReport;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** Turns reports on limits into the three families of rate limit header fields. */
public final class RateLimitHeaders {

    static final String POLICY = "RateLimit-Policy";
    static final String STATUS = "RateLimit";
    private static final String LIMIT = "RateLimit-Limit";
    private static final String REMAINING = "RateLimit-Remaining";
    private static final String RESET = "RateLimit-Reset";
    private static final String X_LIMIT = "X-RateLimit-Limit";
    private static final String X_REMAINING = "X-RateLimit-Remaining";
    private static final String X_RESET = "X-RateLimit-Reset";
    static final String NEAR_LIMIT = "X-RateLimit-NearLimit";
    static final Set<String> FIELDS =
            Set.of(POLICY, STATUS, LIMIT, REMAINING, RESET, X_LIMIT, X_REMAINING, X_RESET, NEAR_LIMIT);

    /** The text of a limit that is the same for each request. */
    private record LimitText(Limit limit, long periodMicros, String policyItem, String statusStart, String shown) {}

    /** Threads may race for a slot, as any of its values is right. */
    private final @Nullable LimitText[] recentTexts = new LimitText[256];

    private final boolean ietf;
    private final boolean plain;
    private final boolean prefixed;
    private final String exposed;

    public RateLimitHeaders(List<RateLimitProperties.HeaderFamily> families) {
        boolean all = families.contains(RateLimitProperties.HeaderFamily.ALL);
        this.ietf = all || families.contains(RateLimitProperties.HeaderFamily.IETF);
        this.plain = all || families.contains(RateLimitProperties.HeaderFamily.RATELIMIT);
        this.prefixed = all || families.contains(RateLimitProperties.HeaderFamily.X_RATELIMIT);
        this.exposed = Stream.concat(Stream.of(HttpHeaders.RETRY_AFTER), names().stream())
                .collect(Collectors.joining(", "));
    }

    /** Returns the fields of the families that are switched on. */
    public List<String> names() {
        return Stream.of(
                        names(ietf, STATUS, POLICY),
                        names(plain, LIMIT, REMAINING, RESET),
                        names(prefixed, X_LIMIT, X_REMAINING, X_RESET),
                        names(any(), NEAR_LIMIT))
                .flatMap(List::stream)
                .toList();
    }

    private static List<String> names(boolean sent, String... names) {
        return sent ? List.of(names) : List.of();
    }

    private boolean any() {
        return ietf || plain || prefixed;
    }

    /** Returns the value of {@code Access-Control-Expose-Headers} that lets a cross-origin script read the fields. */
    public String exposed() {
        return exposed;
    }

    /** Returns a field that is among those of every response that has any. */
    public String firstField() {
        return ietf ? STATUS : plain ? LIMIT : X_LIMIT;
    }

    public static boolean isField(String name) {
        return FIELDS.contains(name);
    }

    /** Hands the name and the value of each field to {@code fields}, and returns whether there were any. */
    public boolean write(List<LimitReport> reports, BiConsumer<String, String> fields) {
        if (reports.isEmpty() || !any()) {
            return false;
        }
        LimitReport tightest = reports.get(0);
        boolean near = false;
        for (LimitReport report : reports) {
            tightest = isTighter(report, tightest) ? report : tightest;
            near |= report.near();
        }
        // Turning numbers into text is most of the work, so the families share these two.
        String remaining = Long.toString(tightest.remaining());
        String resetSeconds = resetSeconds(tightest);
        if (ietf && reports.size() == 1) {
            LimitText text = textOf(tightest);
            fields.accept(POLICY, text.policyItem());
            fields.accept(STATUS, statusItem(text, remaining, resetSeconds));
        } else if (ietf) {
            writeLists(reports, fields);
        }
        writeSingleValues(tightest, remaining, resetSeconds, fields);
        if (near) {
            fields.accept(NEAR_LIMIT, "true");
        }
        return true;
    }

    private void writeLists(List<LimitReport> reports, BiConsumer<String, String> fields) {
        StringJoiner policies = new StringJoiner(", ");
        StringJoiner statuses = new StringJoiner(", ");
        for (LimitReport report : reports) {
            LimitText text = textOf(report);
            policies.add(text.policyItem());
            statuses.add(statusItem(text, Long.toString(report.remaining()), resetSeconds(report)));
        }
        fields.accept(POLICY, policies.toString());
        fields.accept(STATUS, statuses.toString());
    }

    private static boolean isTighter(LimitReport one, LimitReport other) {
        if (one.violated() != other.violated()) {
            return one.violated();
        }
        // Clients pace themselves by these fields, and a concurrency cap tells them nothing about time.
        if (!one.violated() && one.limit().countsPlaces() != other.limit().countsPlaces()) {
            return other.limit().countsPlaces();
        }
        return (one.violated() || one.remaining() == other.remaining())
                ? one.resetIn() > other.resetIn()
                : one.remaining() < other.remaining();
    }

    private void writeSingleValues(
            LimitReport report, String remaining, @Nullable String resetSeconds, BiConsumer<String, String> fields) {
        String limit = textOf(report).shown();
        if (plain) {
            fields.accept(LIMIT, limit);
            fields.accept(REMAINING, remaining);
            if (resetSeconds != null) {
                fields.accept(RESET, resetSeconds);
            }
        }
        if (prefixed) {
            fields.accept(X_LIMIT, limit);
            fields.accept(X_REMAINING, remaining);
            if (resetSeconds != null) {
                fields.accept(X_RESET, Long.toString(Micros.toSecondsRoundedUp(report.time() + report.resetIn())));
            }
        }
    }

    private static @Nullable String resetSeconds(LimitReport report) {
        return report.resetIn() == Micros.NEVER ? null : Long.toString(Micros.toSecondsRoundedUp(report.resetIn()));
    }

    @SuppressWarnings("ReferenceEquality") // An equal limit is merely formatted again.
    private LimitText textOf(LimitReport report) {
        Limit limit = report.limit();
        long periodMicros = limit.calendar() != null ? limit.calendar().length(report.time()) : limit.period();
        int slot = System.identityHashCode(limit) & (recentTexts.length - 1);
        LimitText text = recentTexts[slot];
        if (text == null || text.limit() != limit || text.periodMicros() != periodMicros) {
            // Names are letters, digits and hyphens, so they need no escaping.
            String name = "\"" + limit.name() + "\"";
            String unit = limit.countsPlaces()
                    ? ";qu=\"concurrent-requests\""
                    : periodMicros % Micros.SECOND == 0 ? ";w=" + periodMicros / Micros.SECOND : "";
            text = new LimitText(
                    limit,
                    periodMicros,
                    name + ";q=" + limit.count() + unit,
                    name + ";a=",
                    Long.toString(limit.shown()));
            recentTexts[slot] = text;
        }
        return text;
    }

    /** Revision 12 of the draft says {@code a} and {@code w}; revisions 10 and 11 say {@code r} and {@code t}. */
    private static String statusItem(LimitText text, String remaining, @Nullable String resetSeconds) {
        return resetSeconds == null || text.limit().countsPlaces()
                ? text.statusStart() + remaining + ";r=" + remaining
                : text.statusStart() + remaining + ";w=" + resetSeconds + ";r=" + remaining + ";t=" + resetSeconds;
    }
}
