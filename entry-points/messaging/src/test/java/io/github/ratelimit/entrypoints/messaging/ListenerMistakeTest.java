package io.github.ratelimit.entrypoints.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.RateLimited;
import io.github.ratelimit.autoconfigure.RateLimitAutoConfiguration;
import java.util.concurrent.FutureTask;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.jms.annotation.JmsListener;

@ExtendWith(OutputCaptureExtension.class)
class ListenerMistakeTest {

    static class Inner {
        @RateLimited(policy = "one")
        void call() {}
    }

    /** It has no container, so the test delivers to it. */
    static class Outer {
        @Autowired
        Inner inner;

        @JmsListener(destination = "any")
        @RateLimited(policy = "one", concurrency = 1)
        void needsItsOwnPlace() {
            inner.call();
        }

        @JmsListener(destination = "other")
        @RateLimited(value = "1/second", key = "header:tenant")
        void byHeader() {}
    }

    @Test
    void aKeyThatNoMessageHasAndAWaitForItsOwnPlaceAreNamed(CapturedOutput log) {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(RateLimitAutoConfiguration.class))
                .withUserConfiguration(Inner.class, Outer.class)
                .withPropertyValues("rate-limit.policies.one.key=global")
                .run(context -> {
                    assertThat(log).contains("byHeader() is a listener, and 'header:' reads no message's headers");
                    FutureTask<Void> delivery = new FutureTask<>(context.getBean(Outer.class)::needsItsOwnPlace, null);
                    new Thread(delivery).start();
                    Awaitility.await()
                            .untilAsserted(() -> assertThat(log).contains("needs another under the same policy"));
                    delivery.cancel(true);
                });
    }
}
