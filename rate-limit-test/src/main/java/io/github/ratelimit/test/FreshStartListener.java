package io.github.ratelimit.test;

import java.time.Duration;
import org.springframework.context.ApplicationContext;
import org.springframework.test.context.TestContext;
import org.springframework.test.context.TestContextAnnotationUtils;
import org.springframework.test.context.TestExecutionListener;

/** Starts the limits afresh for each test under {@link AutoConfigureRateLimit}, ahead of its own set-up methods. */
final class FreshStartListener implements TestExecutionListener {

    @Override
    public void beforeTestMethod(TestContext test) {
        if (applies(test)) {
            ApplicationContext context = test.getApplicationContext();
            Duration rewound = context.getBean(TestRateLimitClock.class).rewind();
            // Neither is there if rate-limit.enabled is false.
            context.getBeanProvider(CacheClock.class).ifAvailable(clock -> clock.leap(rewound));
            context.getBeanProvider(ReplaceableStore.class).ifAvailable(ReplaceableStore::replace);
        }
    }

    /** A request that a test left waiting would hold up the server's shutdown. */
    @Override
    public void afterTestMethod(TestContext test) {
        if (applies(test) && test.hasApplicationContext()) {
            test.getApplicationContext().getBean(TestRateLimitClock.class).releaseAll();
        }
    }

    private static boolean applies(TestContext test) {
        return TestContextAnnotationUtils.hasAnnotation(test.getTestClass(), AutoConfigureRateLimit.class);
    }
}
