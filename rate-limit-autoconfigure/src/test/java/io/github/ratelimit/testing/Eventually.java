package io.github.ratelimit.testing;

import java.time.Duration;

/** Waits for another thread to get somewhere. No limit's time passes meanwhile. */
public final class Eventually {

    private Eventually() {}

    public static void holds(org.awaitility.core.ThrowingRunnable assertion) {
        org.awaitility.Awaitility.await()
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .atMost(Duration.ofSeconds(30))
                .untilAsserted(assertion);
    }
}
