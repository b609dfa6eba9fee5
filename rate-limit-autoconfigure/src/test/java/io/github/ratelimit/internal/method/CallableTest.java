package io.github.ratelimit.internal.method;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.RateLimited;
import io.github.ratelimit.testing.Eventually;
import io.github.ratelimit.testing.TestApp;
import java.io.IOException;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class CallableTest {

    static class Reports {
        @RateLimited(policy = "reports", concurrency = 1)
        public Callable<Long> later(Callable<Long> work) {
            return work;
        }
    }

    private final TestApp app = TestApp.withoutWeb("", Reports.class);
    private final Reports reports = app.bean(Reports.class);

    private long places() {
        return app.used("reports", "").get(0);
    }

    @AfterEach
    void stop() {
        app.close();
    }

    @Test
    void thePlaceLastsUntilTheCallableHasRun() throws Exception {
        Callable<Long> report = reports.later(this::places);
        assertThatThrownBy(() -> reports.later(this::places)).isInstanceOf(RateLimitExceededException.class);

        assertThat(report.call()).isOne();
        assertThat(places()).isZero();
    }

    @Test
    void aFailureOrNoCallableAtAllFreesThePlace() {
        assertThat(reports.later(null)).isNull();
        Callable<Long> report = reports.later(() -> {
            throw new IOException();
        });

        assertThatThrownBy(report::call).isInstanceOf(IOException.class);
        assertThat(places()).isZero();
    }

    @Test
    void aCallableThatIsDroppedFreesThePlace() {
        reports.later(this::places);

        Eventually.holds(() -> {
            System.gc();
            assertThat(places()).isZero();
        });
    }
}
