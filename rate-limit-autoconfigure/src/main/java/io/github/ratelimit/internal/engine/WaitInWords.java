package io.github.ratelimit.internal.engine;

import io.github.ratelimit.internal.policy.Micros;

/** Puts a wait as people say it, in two units at most. The smaller is rounded up, so a caller who waits that long is never early. */
final class WaitInWords {

    private static final String[] UNITS = {"second", "minute", "hour", "day"};
    private static final long[] SECONDS = {1, 60, 3_600, 86_400};

    private WaitInWords() {}

    static StringBuilder append(StringBuilder text, long micros) {
        long seconds = Micros.toSecondsRoundedUp(micros);
        long step = SECONDS[Math.max(0, largestUnitIn(seconds) - 1)];
        long rounded = (seconds + step - 1) / step * step;
        // Rounding can carry into the next unit, as 23 hours and 60 minutes do.
        int unit = largestUnitIn(rounded);
        append(text, rounded / SECONDS[unit], unit);
        long rest = rounded % SECONDS[unit];
        return rest == 0 ? text : append(text.append(" and "), rest / SECONDS[unit - 1], unit - 1);
    }

    private static int largestUnitIn(long seconds) {
        int unit = SECONDS.length - 1;
        while (unit > 0 && seconds < SECONDS[unit]) {
            unit--;
        }
        return unit;
    }

    private static StringBuilder append(StringBuilder text, long count, int unit) {
        return text.append(count).append(' ').append(UNITS[unit]).append(count == 1 ? "" : "s");
    }
}
