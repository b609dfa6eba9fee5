package io.github.ratelimit.compatibility.http;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import reactor.blockhound.BlockHound;

/** Fails a test during which anything has blocked an event loop, even if the code caught BlockHound's error. */
final class NoBlocking implements BeforeAllCallback, AfterEachCallback {
    static final Queue<Throwable> BLOCKED = new ConcurrentLinkedQueue<>();

    @Override
    public void beforeAll(ExtensionContext context) {
        BlockHound.install(builder -> builder.blockingMethodCallback(method -> BLOCKED.add(new AssertionError(
                        method + " in " + Thread.currentThread().getName())))
                // The JVM reads each class from its jar when it is first used.
                .allowBlockingCallsInside("java.lang.ClassLoader", "loadClass")
                .allowBlockingCallsInside("java.util.ServiceLoader$LazyClassPathLookupIterator", "hasNext"));
    }

    @Override
    public void afterEach(ExtensionContext context) {
        Throwable first = BLOCKED.poll();
        BLOCKED.clear();
        if (first != null) {
            throw new AssertionError("An event loop was blocked", first);
        }
    }
}
