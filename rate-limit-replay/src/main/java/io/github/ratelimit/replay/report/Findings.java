package io.github.ratelimit.replay.report;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.github.ratelimit.replay.log.LogReader;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that a report says, and the shape of the JSON.
 *
 * @param refused the refusals of the only scenario; absent where there are several
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Findings(
        long requests,
        @Nullable Long refused,
        long clients,
        @Nullable Long refusedClients,
        String from,
        String to,
        List<String> files,
        long unreadable,
        List<LogReader.Unreadable> firstUnreadable,
        List<Result> results,
        List<LeftOut> notReplayed,
        List<String> notes,
        List<PeakSpread> peaks,
        List<Busy> busiest,
        long outlierCount,
        List<Busy> outliers,
        @Nullable String suggestedYaml,
        Series timeline) {

    /** What one limit, or the application's policies together, would have done. */
    public record Result(
            String name,
            long refused,
            long refusedClients,
            long delayed,
            long longestDelayMillis,
            List<Share> policies,
            List<Share> topClients,
            long refusedRoutes,
            List<Share> topRoutes,
            List<Long> refusedOverTime) {}

    /** The requests of one client, route or policy, and how many of them were refused. */
    public record Share(String name, long requests, long refused) {}

    /** A policy that the log cannot feed. */
    public record LeftOut(String policy, String reason) {}

    /** How the clients' peaks for one period are spread. The histogram's bins end at 1, 2, 4, 8 and so on. */
    public record PeakSpread(
            String period, int median, int spares99, int spares999, int highest, List<Long> histogram) {}

    /** One client's traffic, with its peaks by period. */
    public record Busy(String name, long requests, long errors, Map<String, Integer> peaks) {}

    /** The requests in each step of the log's span. */
    public record Series(String start, long stepSeconds, List<Long> requests) {}
}
