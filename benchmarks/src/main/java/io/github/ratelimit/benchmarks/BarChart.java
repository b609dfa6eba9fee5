package io.github.ratelimit.benchmarks;

import java.util.Collections;
import java.util.Locale;
import java.util.Map;

/** Draws how many times faster than the peer each workload ran, as SVG. */
final class BarChart {

    private static final int LEFT = 250;
    private static final int WIDTH = 440;
    private static final int TOP = 50;
    private static final int ROW = 26;

    private BarChart() {}

    static String draw(String title, Map<String, Double> ratios) {
        double scale = WIDTH / Math.max(2, Collections.max(ratios.values()));
        int bottom = TOP + ROW * ratios.size();
        StringBuilder svg = new StringBuilder(String.format(Locale.ROOT, """
                <svg xmlns="http://www.w3.org/2000/svg" width="760" height="%d" font-family="sans-serif" font-size="13">
                <rect width="100%%" height="100%%" fill="white"/>
                <text x="16" y="28" font-size="15" font-weight="bold">%s</text>
                """, bottom + 36, title));
        int y = TOP;
        for (Map.Entry<String, Double> bar : ratios.entrySet()) {
            double length = bar.getValue() * scale;
            svg.append(String.format(
                    Locale.ROOT,
                    """
                    <text x="%d" y="%d" text-anchor="end">%s</text>
                    <rect x="%d" y="%d" width="%.0f" height="18" fill="#3b74b8"/>
                    <text x="%.0f" y="%d">%.1f×</text>
                    """,
                    LEFT - 8,
                    y + 14,
                    bar.getKey(),
                    LEFT,
                    y,
                    length,
                    LEFT + length + 6,
                    y + 14,
                    bar.getValue()));
            y += ROW;
        }
        return svg + String.format(Locale.ROOT, """
                <line x1="%1$.0f" x2="%1$.0f" y1="%2$d" y2="%3$d" stroke="black" stroke-dasharray="4"/>
                <text x="%1$.0f" y="%4$d" text-anchor="middle">Bucket4j</text>
                </svg>
                """, LEFT + scale, TOP - 6, bottom, bottom + 18);
    }
}
