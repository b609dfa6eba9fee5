package io.github.ratelimit.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WaitInWordsTest {

    @ParameterizedTest
    @CsvSource({
        "0.000001, 1 second",
        "30, 30 seconds",
        "59.5, 1 minute",
        "61, 1 minute and 1 second",
        "900, 15 minutes",
        "3599, 59 minutes and 59 seconds",
        "3601, 1 hour and 1 minute",
        "7141, 2 hours",
        "86340, 23 hours and 59 minutes",
        "86341, 1 day",
        "86401, 1 day and 1 hour",
        "2505599, 29 days",
        "2554870, 29 days and 14 hours",
        "4000000000, 46296 days and 8 hours"
    })
    void aWaitIsRoundedUpInItsSmallerUnit(double seconds, String words) {
        Refusal refusal =
                Refusal.of(Refusal.Reason.LIMIT_REACHED, "No.", Math.round(seconds * 1e6), List.of(), List.of());
        assertThat(refusal.message()).isEqualTo("No. Try again in " + words + ".");
    }
}
