package io.github.ratelimit.replay.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.samskivert.mustache.Mustache;
import io.github.ratelimit.replay.ReplayException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The report as one page, with no script and nothing to fetch. The template escapes every value. */
public final class HtmlReport {

    private HtmlReport() {}

    public static void write(Findings findings, Path file) {
        try {
            String page = Mustache.compiler()
                    .emptyStringIsFalse(true)
                    .withLoader(HtmlReport::template)
                    .loadTemplate("report")
                    .execute(page(findings));
            // A route that was cut short may end in half a character, which getBytes replaces.
            Files.write(file, page.getBytes(UTF_8));
        } catch (IOException e) {
            throw ReplayException.cannot("write " + file, e);
        }
    }

    private static Reader template(String name) {
        return new InputStreamReader(requireNonNull(HtmlReport.class.getResourceAsStream(name + ".html")), UTF_8);
    }

    private static Map<String, Object> page(Findings findings) {
        List<String> caveats = Sentences.caveats(findings);
        return Map.of(
                "files", String.join(", ", findings.files()),
                "traffic", Sentences.traffic(findings),
                "anyCaveats", !caveats.isEmpty(),
                "caveats", caveats,
                "yaml", requireNonNullElse(findings.suggestedYaml(), ""),
                "comparison", findings.results().size() > 1 ? shown(Table.comparison(findings)) : List.of(),
                "results",
                        findings.results().stream()
                                .map(result -> section(findings, result))
                                .toList(),
                "peakCharts", findings.peaks().stream().map(PeakChart::of).toList(),
                "peakTables", shown(Table.peaks(findings), Table.outliers(findings), Table.busiest(findings)));
    }

    private static Map<String, Object> section(Findings findings, Findings.Result result) {
        return Map.of(
                "name", result.name(),
                "verdict", Sentences.verdict(findings, result),
                "charts", TimeChart.of(findings.timeline(), result.refusedOverTime()),
                "policies", shown(Table.policies(result)),
                "tables", shown(Table.clients(result), Table.routes(result)));
    }

    private static List<Table> shown(Table... tables) {
        return Stream.of(tables).filter(table -> !table.rows().isEmpty()).toList();
    }
}
