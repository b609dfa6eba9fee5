package io.github.ratelimit.replay.report;

import io.github.ratelimit.replay.Words;
import io.github.ratelimit.replay.run.Peaks;
import java.util.ArrayList;
import java.util.List;

/**
 * A table for people, which the terminal and the page both show. The first column is a name, and the others are numbers.
 *
 * @param footer what was left out, or nothing
 */
record Table(String title, List<String> headings, List<List<String>> rows, String footer) {

    static Table comparison(Findings findings) {
        return new Table(
                "Side by side",
                List.of("Limit", "Refused", "of requests", "Clients refused", "of clients"),
                findings.results().stream()
                        .map(result -> List.of(
                                result.name(),
                                Words.number(result.refused()),
                                Words.share(result.refused(), findings.requests()),
                                Words.number(result.refusedClients()),
                                Words.share(result.refusedClients(), findings.clients())))
                        .toList(),
                "");
    }

    static Table policies(Findings.Result result) {
        return shares("Policies", "Policy", result.policies(), result.policies().size());
    }

    static Table clients(Findings.Result result) {
        return shares("Most refused clients", "Client", result.topClients(), result.refusedClients());
    }

    static Table routes(Findings.Result result) {
        return shares("Most refused routes", "Route", result.topRoutes(), result.refusedRoutes());
    }

    private static Table shares(String title, String heading, List<Findings.Share> shares, long total) {
        return new Table(
                title,
                List.of(heading, "Requests", "Refused", "Share"),
                shares.stream()
                        .map(share -> List.of(
                                share.name(),
                                Words.number(share.requests()),
                                Words.number(share.refused()),
                                Words.share(share.refused(), share.requests())))
                        .toList(),
                more(total - shares.size()));
    }

    static Table peaks(Findings findings) {
        return new Table(
                "Limits that would spare the clients' peaks",
                List.of("Per", "Half of clients", "99%", "99.9%", "All"),
                findings.peaks().stream()
                        .map(peaks -> List.of(
                                peaks.period(),
                                Words.number(peaks.median()),
                                Words.number(peaks.spares99()),
                                Words.number(peaks.spares999()),
                                Words.number(peaks.highest())))
                        .toList(),
                "");
    }

    static Table busiest(Findings findings) {
        return busy("Busiest clients", findings.busiest(), findings.clients());
    }

    static Table outliers(Findings findings) {
        return busy(
                "Outliers that look like abuse: a peak " + Peaks.OUTLIER_FACTOR + " times what 95% of clients keep to",
                findings.outliers(),
                findings.outlierCount());
    }

    private static Table busy(String title, List<Findings.Busy> clients, long total) {
        List<List<String>> rows = new ArrayList<>();
        for (Findings.Busy client : clients) {
            List<String> row = new ArrayList<>(List.of(client.name(), Words.number(client.requests())));
            client.peaks().values().forEach(peak -> row.add(Words.number(peak)));
            row.add(Words.share(client.errors(), client.requests()));
            rows.add(row);
        }
        return new Table(
                title,
                List.of("Client", "Requests", "Peak/second", "Peak/minute", "Peak/hour", "4xx"),
                rows,
                more(total - clients.size()));
    }

    private static String more(long others) {
        return others == 0 ? "" : "and " + Words.number(others) + " more";
    }
}
