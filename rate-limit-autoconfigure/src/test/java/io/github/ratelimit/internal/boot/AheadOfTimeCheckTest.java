package io.github.ratelimit.internal.boot;

import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.ratelimit.autoconfigure.RateLimitAutoConfiguration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.aot.AotDetector;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.SpringProperties;

class AheadOfTimeCheckTest {

    /** Chooses the beans under some settings, and checks them under others. */
    private static void check(String built, String started) {
        try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext()) {
            TestPropertyValues.of(built.split(" ")).applyTo(context);
            context.register(RateLimitAutoConfiguration.class);
            context.refreshForAotProcessing(new RuntimeHints());
            TestPropertyValues.of(started.split(" ")).applyTo(context);
            SpringProperties.setFlag(AotDetector.AOT_ENABLED);
            new AheadOfTimeCheck(context).afterSingletonsInstantiated();
        } finally {
            SpringProperties.setProperty(AotDetector.AOT_ENABLED, null);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            rate-limit.store=local | rate-limit.store=redis | rate-limit.store is redis, but it was local
            rate-limit.store=redis | rate-limit.store=local | rate-limit.store is local, but it was redis
            rate-limit.store=redis   | rate-limit.store=jdbc   | rate-limit.store is jdbc, but it was redis
            rate-limit.store=jdbc    | rate-limit.store=local  | rate-limit.store is local, but it was jdbc
            rate-limit.enabled=false | rate-limit.enabled=true | rate-limit.enabled is true, but it was false
            rate-limit.enabled=true | rate-limit.enabled=off | rate-limit.enabled is false, but it was true
            """)
    void aSettingThatWouldChooseOtherBeansStopsStartUp(String built, String started, String message) {
        assertThatThrownBy(() -> check(built, started)).hasMessageStartingWith(message);
    }

    @ParameterizedTest
    @CsvSource({
        "rate-limit.store=redis, rate-limit.store=REDIS",
        "rate-limit.mode=enforce, rate-limit.mode=shadow rate-limit.store=local",
        "rate-limit.enabled=false, rate-limit.store=redis"
    })
    void otherChangesAreFine(String built, String started) {
        assertThatNoException().isThrownBy(() -> check(built, started));
    }
}
