package io.github.ratelimit.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.RateLimited;
import io.github.ratelimit.RateLimiter;
import io.micrometer.core.instrument.MeterRegistry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A job or a listener, with no servlet classes on its class path. */
class NoWebServerTest {

    static class Mailer {

        @RateLimited(value = "1/hour", key = "#to")
        void send(String to) {}

        @RateLimited(policy = "api")
        void call() {}
    }

    @Test
    void theClassPathHoldsWhatThisRunIsFor() {
        Stack.assertClassPathMatches();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void annotationsCodeAndMetersWork(boolean lazy) {
        // The paths and the proxy stand for settings that are shared with a web application.
        try (RunningApp app = RunningApp.start("""
                rate-limit.trusted-proxies=10.0.0.0/8
                rate-limit.policies.api.paths=/api/**
                rate-limit.policies.api.key=user
                rate-limit.policies.api.limit=1/hour
                spring.main.lazy-initialization=""" + lazy, Mailer.class)) {
            Mailer mailer = app.context().getBean(Mailer.class);
            mailer.send("ann");
            mailer.send("bob");
            assertThatThrownBy(() -> mailer.send("ann")).isInstanceOf(RateLimitExceededException.class);
            mailer.call();
            assertThatThrownBy(mailer::call).isInstanceOf(RateLimitExceededException.class);

            RateLimiter limiter = app.context().getBean(RateLimiter.class);
            assertThat(limiter.tryAcquire("api", "ann").allowed()).isTrue();
            assertThat(limiter.tryAcquire("api", "ann").allowed()).isFalse();
            assertThat(app.context()
                            .getBean(MeterRegistry.class)
                            .get("ratelimit.requests")
                            .tags("policy", "api", "outcome", "refused")
                            .counter()
                            .count())
                    .isEqualTo(2);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "rate-limit.policies.api.limit=5/month, rate-limit.policies.api.limit",
        "rate-limit.policies.apy.limit=5/hour, Invalid @RateLimited",
        "rate-limit.ipv6-prefix=200, out of range"
    })
    void aMistakeStopsALazyApp(String setting, String message) {
        String settings = "spring.main.lazy-initialization=true\nlogging.level.root=off\n" + setting;
        assertThatThrownBy(() -> RunningApp.start(settings, Mailer.class).close())
                .hasStackTraceContaining(message);
    }

    @Test
    void limitsCanBeTurnedOff() {
        try (RunningApp app = RunningApp.start("rate-limit.enabled=false", Mailer.class)) {
            assertThat(app.context()
                            .getBean(RateLimiter.class)
                            .tryAcquire("api", "ann")
                            .allowed())
                    .isTrue();
        }
    }
}
