package io.github.ratelimit.replay;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class ProgressTest {

    private final StringWriter shown = new StringWriter();
    private final AtomicLong nanos = new AtomicLong();

    @Test
    void aShortRunIsSilentAndALongOneReportsEveryTwoSeconds() {
        Progress progress = new Progress(new PrintWriter(shown), false, nanos::get);
        for (int second = 0; second < 5; second++) {
            nanos.set(TimeUnit.SECONDS.toNanos(second));
            progress.show("Reading", second, 5);
        }

        assertThat(shown.toString().lines()).containsExactly("Reading (40%)", "Reading (80%)");
    }

    @Test
    void onATerminalTheLineIsWipedAtTheEnd() {
        Progress progress = new Progress(new PrintWriter(shown), true, nanos::get);
        nanos.set(TimeUnit.SECONDS.toNanos(2));
        progress.show("Reading", 1, 0);
        progress.clear();

        assertThat(shown).hasToString("Reading\r       \r");
    }
}
