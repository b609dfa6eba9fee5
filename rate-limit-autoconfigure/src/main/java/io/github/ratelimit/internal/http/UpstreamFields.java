package io.github.ratelimit.internal.http;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.config.RateLimitProperties;
import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.engine.LimitReport;
import io.github.ratelimit.internal.policy.Micros;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** Merges the rate limit fields that a gateway's upstream has sent with the gateway's own, so that the caller gets each once. */
public final class UpstreamFields {
    private static final List<String> LISTS = List.of(RateLimitHeaders.POLICY, RateLimitHeaders.STATUS);
    private static final String PLAIN = "RateLimit-";
    private static final String PREFIXED = "X-RateLimit-";

    /** A reset above this many seconds is a Unix time. */
    private static final long LONGEST_WAIT = 1_000_000_000;

    private static final RateLimitHeaders EVERY_FAMILY =
            new RateLimitHeaders(List.of(RateLimitProperties.HeaderFamily.ALL));

    /** The one limit that a family of single-value fields shows. */
    private record Shown(
            @Nullable String limit,
            long remaining,
            @Nullable Long resetSeconds) {
        boolean isTighterThan(Shown other) {
            return remaining != other.remaining
                    ? remaining < other.remaining
                    : requireNonNullElse(resetSeconds, 0L) > requireNonNullElse(other.resetSeconds, 0L);
        }
    }

    private final List<String> ownNames;
    private final List<LimitReport> reports;
    private final HttpHeaders upstream;
    private final BiConsumer<String, String> response;
    private final Map<String, String> own = new HashMap<>();
    private final long nowSeconds;

    private UpstreamFields(
            WebRules rules, List<LimitReport> reports, HttpHeaders upstream, BiConsumer<String, String> response) {
        this.ownNames = rules.fields.names();
        this.reports = reports;
        this.upstream = upstream;
        this.response = response;
        this.nowSeconds = Micros.toSecondsRoundedUp(Micros.now(rules.engine.clock()));
        EVERY_FAMILY.write(reports, own::put);
    }

    /** Sets the merged fields on the response, and returns the upstream's other headers. */
    public static HttpHeaders merge(
            WebRules rules, Lease lease, HttpHeaders upstream, BiConsumer<String, String> response) {
        if (RateLimitHeaders.FIELDS.stream().allMatch(name -> upstream.getFirst(name) == null)) {
            return upstream;
        }
        List<LimitReport> reports = lease.reports();
        if (reports.isEmpty() || rules.fields.names().isEmpty()) {
            return upstream;
        }
        new UpstreamFields(rules, reports, upstream, response).write();
        HttpHeaders others = new HttpHeaders();
        upstream.forEach(others::put);
        RateLimitHeaders.FIELDS.forEach(name -> HeaderLines.remove(others, name));
        return others;
    }

    private void write() {
        LISTS.forEach(this::writeList);
        Shown tightest = requireNonNull(read(PLAIN, own::get));
        for (String family : List.of(PLAIN, PREFIXED)) {
            Shown theirs = read(family, upstream::getFirst);
            tightest = theirs != null && theirs.isTighterThan(tightest) ? theirs : tightest;
        }
        writeFamily(PLAIN, tightest, 0);
        writeFamily(PREFIXED, tightest, nowSeconds);
        set(RateLimitHeaders.NEAR_LIMIT, upstream.getFirst(RateLimitHeaders.NEAR_LIMIT));
    }

    /** A list has each name once, so an upstream's limit that is named like one of the gateway's gets a suffix. */
    private void writeList(String field) {
        String theirs = String.join(", ", HeaderLines.of(upstream, field));
        for (LimitReport report : reports) {
            String name = report.limit().name();
            theirs = theirs.replace('"' + name + "\";", '"' + name + "-upstream\";");
        }
        if (!theirs.isEmpty()) {
            set(field, ownNames.contains(field) ? own.get(field) + ", " + theirs : theirs);
        }
    }

    private @Nullable Shown read(String family, RequestHeaders fields) {
        Long remaining = number(fields.first(family + "Remaining"));
        Long reset = number(fields.first(family + "Reset"));
        if (reset != null && reset > LONGEST_WAIT) {
            reset = Math.max(0, (reset > 1_000 * LONGEST_WAIT ? reset / 1_000 : reset) - nowSeconds);
        }
        return remaining == null ? null : new Shown(fields.first(family + "Limit"), remaining, reset);
    }

    private static @Nullable Long number(@Nullable String text) {
        return text != null && text.matches("[0-9]{1,18}") ? Long.valueOf(text) : null;
    }

    private void writeFamily(String family, Shown shown, long resetFrom) {
        if (ownNames.contains(family + "Remaining") || upstream.getFirst(family + "Remaining") != null) {
            set(family + "Limit", shown.limit());
            set(family + "Remaining", Long.toString(shown.remaining()));
            set(
                    family + "Reset",
                    shown.resetSeconds() == null ? null : Long.toString(resetFrom + shown.resetSeconds()));
        }
    }

    private void set(String field, @Nullable String value) {
        if (value != null) {
            response.accept(field, value);
        }
    }
}
