package io.github.ratelimit.replay.run;

import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;

/**
 * The log's span, cut into equal steps of a round length.
 *
 * @param start the first step's start, in milliseconds since the epoch
 * @param step a step's length in milliseconds
 */
public record Timeline(long start, long step, int steps) {

    private static final int MOST_STEPS = 150;
    private static final long[] ROUND_SECONDS = {
        1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1_800, 3_600, 7_200, 10_800, 21_600, 43_200, 86_400
    };

    static Timeline of(Instant first, Instant last) {
        long least = Duration.between(first, last).toSeconds() / MOST_STEPS + 1;
        long step = 1_000
                * Arrays.stream(ROUND_SECONDS)
                        .filter(seconds -> seconds >= least)
                        .findFirst()
                        .orElse((least / 86_400 + 1) * 86_400);
        long start = first.toEpochMilli() / step * step;
        return new Timeline(start, step, (int) ((last.toEpochMilli() - start) / step) + 1);
    }

    int stepOf(long epochMillis) {
        return (int) ((epochMillis - start) / step);
    }
}
