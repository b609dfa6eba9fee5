package io.github.ratelimit.replay.report;

import java.io.PrintWriter;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** The report for a terminal. */
public final class TextReport {

    /** One long route must not push every row's numbers off the screen. */
    private static final int WIDEST_NAME = 72;

    private final PrintWriter out;

    private TextReport(PrintWriter out) {
        this.out = out;
    }

    public static void write(Findings findings, PrintWriter out) {
        new TextReport(out).write(findings);
    }

    private void write(Findings findings) {
        out.println(Sentences.traffic(findings));
        Sentences.caveats(findings).forEach(caveat -> out.println("  - " + caveat));
        if (findings.suggestedYaml() != null) {
            suggest(findings, findings.suggestedYaml());
            return;
        }
        if (findings.results().size() > 1) {
            table(Table.comparison(findings));
        }
        for (Findings.Result result : findings.results()) {
            out.println();
            out.println(result.name() + " " + Sentences.verdict(findings, result));
            table(Table.policies(result));
            table(Table.clients(result));
            table(Table.routes(result));
        }
    }

    private void suggest(Findings findings, String yaml) {
        table(Table.peaks(findings));
        table(Table.busiest(findings));
        table(Table.outliers(findings));
        out.println();
        if (findings.outliers().isEmpty()) {
            out.println("No client's peak looks like abuse.");
        }
        findings.results()
                .forEach(result -> out.println("[" + result.name() + "] " + Sentences.verdict(findings, result)));
        out.println();
        out.println("# To paste into application.yml:");
        yaml.lines().forEach(out::println);
    }

    private void table(Table table) {
        if (table.rows().isEmpty()) {
            return;
        }
        List<List<String>> lines = Stream.concat(Stream.of(table.headings()), table.rows().stream())
                .toList();
        int[] widths = new int[table.headings().size()];
        Arrays.setAll(
                widths,
                column -> Math.min(
                        WIDEST_NAME,
                        lines.stream()
                                .mapToInt(line -> line.get(column).length())
                                .max()
                                .orElseThrow()));
        out.println();
        out.println(table.title());
        for (List<String> line : lines) {
            for (int column = 0; column < widths.length; column++) {
                out.printf("  %" + (column == 0 ? "-" : "") + widths[column] + "s", shortened(line.get(column)));
            }
            out.println();
        }
        if (!table.footer().isEmpty()) {
            out.println("  " + table.footer());
        }
    }

    private static String shortened(String name) {
        int kept = (WIDEST_NAME - "...".length()) / 2;
        return name.length() <= WIDEST_NAME
                ? name
                : name.substring(0, kept) + "..." + name.substring(name.length() - kept);
    }
}
