package io.github.ratelimit.replay.report;

import io.github.ratelimit.replay.Words;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** How many clients reach each peak. Both scales are logarithmic, or the few at the top would not show. */
record PeakChart(String period, List<Bin> bins) {

    /** The clients whose peak is in one range. {@code rare} marks a range wholly above what 99% of them keep to. */
    record Bin(String range, String clients, String width, boolean rare) {}

    static PeakChart of(Findings.PeakSpread spread) {
        double longest = Math.log(2.0 + Collections.max(spread.histogram()));
        List<Bin> bins = new ArrayList<>();
        for (int bin = 0; bin < spread.histogram().size(); bin++) {
            long clients = spread.histogram().get(bin);
            long to = 1L << bin;
            long from = to / 2 + 1;
            bins.add(new Bin(
                    from == to ? Words.number(to) : Words.number(from) + "–" + Words.number(to),
                    clients == 0 ? "" : Words.number(clients),
                    TimeChart.percent(0.75 * Math.log(1.0 + clients) / longest),
                    from > spread.spares99()));
        }
        return new PeakChart(spread.period(), bins);
    }
}
