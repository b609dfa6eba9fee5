package io.github.ratelimit.replay.traffic;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SortedRowsTest {

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 64, 65, 128, 5_000})
    void rowsComeBackByTimeAndThenByArrivalAcrossRuns(int count) throws IOException {
        Random random = new Random(count);
        long late = Instant.parse("2199-12-31T00:00:00Z").toEpochMilli();
        List<List<Long>> expected = new ArrayList<>();
        List<List<Long>> walked = new ArrayList<>();
        try (SortedRows rows = new SortedRows(2, 64)) {
            for (long arrival = 0; arrival < count; arrival++) {
                long time = random.nextInt(50) + (random.nextBoolean() ? late : 0);
                rows.add(new long[] {time, arrival});
                expected.add(List.of(time, arrival));
            }
            rows.finish();
            for (SortedRows.Cursor row = rows.cursor(); row.next(); ) {
                walked.add(List.of(row.get(0), row.get(1)));
            }
        }

        expected.sort(Comparator.comparing(row -> row.get(0)));
        assertThat(walked).isEqualTo(expected);
    }
}
