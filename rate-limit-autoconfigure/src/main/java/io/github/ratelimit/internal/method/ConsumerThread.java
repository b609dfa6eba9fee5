package io.github.ratelimit.internal.method;

import org.jspecify.annotations.Nullable;

/** What a broker's client needs from its thread while a listener waits in it. */
public interface ConsumerThread {

    /** Set while the thread handles what its consumer has received. */
    ThreadLocal<@Nullable ConsumerThread> CURRENT = new ThreadLocal<>();

    /** Shows the broker that the consumer is alive. Called several times a second. */
    void keepAlive();

    boolean isStopping();
}
