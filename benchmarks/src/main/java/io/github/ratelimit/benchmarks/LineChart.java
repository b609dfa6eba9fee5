package io.github.ratelimit.benchmarks;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.IntToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Draws a few values for each second of a run on one scale, as SVG. */
final class LineChart {

    private static final List<String> COLOURS = List.of("#777777", "#3b74b8", "#c8553d", "#2a8a5b");
    private static final int LEFT = 56;
    private static final int WIDTH = 670;
    private static final int BOTTOM = 340;
    private static final int HEIGHT = 260;

    private LineChart() {}

    static String draw(String title, int seconds, Map<String, IntToDoubleFunction> lines) {
        double highest = lines.values().stream()
                .flatMapToDouble(line -> IntStream.range(0, seconds).mapToDouble(line))
                .filter(Double::isFinite)
                .max()
                .orElse(1);
        int top = 100 * (int) Math.ceil(highest / 100);
        StringBuilder svg = new StringBuilder("""
                <svg xmlns="http://www.w3.org/2000/svg" width="760" height="386" font-family="sans-serif" font-size="13">
                <rect width="100%" height="100%" fill="white"/>
                <text x="391" y="378" text-anchor="middle">seconds</text>
                """);
        add(svg, "<text x='16' y='28' font-size='15' font-weight='bold'>%s</text>", title);
        for (int value = 0; value <= top; value += 100) {
            int y = BOTTOM - HEIGHT * value / top;
            add(
                    svg,
                    "<path d='M%d %dh%d' stroke='#e4e4e4'/><text x='%d' y='%d' text-anchor='end'>%d</text>",
                    LEFT,
                    y,
                    WIDTH,
                    LEFT - 8,
                    y + 4,
                    value);
        }
        for (int second = 0; second <= seconds; second += 2) {
            add(
                    svg,
                    "<text x='%d' y='%d' text-anchor='middle'>%d</text>",
                    LEFT + WIDTH * second / seconds,
                    BOTTOM + 18,
                    second);
        }
        int index = 0;
        for (Map.Entry<String, IntToDoubleFunction> line : lines.entrySet()) {
            String points = IntStream.range(0, seconds)
                    .filter(second -> Double.isFinite(line.getValue().applyAsDouble(second)))
                    .mapToObj(second -> String.format(
                            Locale.ROOT,
                            "%.0f,%.0f",
                            LEFT + WIDTH * (second + 0.5) / seconds,
                            BOTTOM - HEIGHT * line.getValue().applyAsDouble(second) / top))
                    .collect(Collectors.joining(" "));
            String colour = COLOURS.get(index);
            int x = LEFT + 170 * index++;
            add(svg, "<polyline points='%s' fill='none' stroke='%s' stroke-width='2'/>", points, colour);
            add(
                    svg,
                    "<path d='M%d 52h20' stroke='%s' stroke-width='3'/><text x='%d' y='56'>%s</text>",
                    x,
                    colour,
                    x + 26,
                    line.getKey());
        }
        return svg + "</svg>\n";
    }

    @com.google.errorprone.annotations.FormatMethod
    private static void add(StringBuilder svg, String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
