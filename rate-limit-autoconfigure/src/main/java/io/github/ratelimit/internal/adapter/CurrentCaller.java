package io.github.ratelimit.internal.adapter;

import io.github.ratelimit.internal.policy.Caller;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Tells annotated methods who is calling, where no servlet request does. An entry point sets this while a thread runs the
 * application's code for it. Reactive code finds the same {@link Caller} in its Reactor context, under {@link #CONTEXT_KEY}.
 */
public final class CurrentCaller {
    public static final String CONTEXT_KEY = CurrentCaller.class.getName();

    /** For libraries that carry a thread-local from one thread to the next. */
    public static final ThreadLocal<@Nullable Caller> OF_THREAD = new ThreadLocal<>();

    private static volatile Supplier<@Nullable Caller> elsewhere = () -> null;

    private CurrentCaller() {}

    public static @Nullable Caller get() {
        Caller own = OF_THREAD.get();
        return own != null ? own : elsewhere.get();
    }

    /** Names where to look if the thread has no caller. It is for gRPC, which carries a context of its own between threads. */
    public static void alsoLookIn(Supplier<@Nullable Caller> context) {
        elsewhere = context;
    }

    /** Makes this the thread's caller. Returns the one before, which must be put back in a {@code finally} block. */
    public static @Nullable Caller swap(@Nullable Caller caller) {
        Caller before = OF_THREAD.get();
        OF_THREAD.set(caller);
        return before;
    }

    public static void runAs(@Nullable Caller caller, Runnable work) {
        Caller before = swap(caller);
        try {
            work.run();
        } finally {
            swap(before);
        }
    }
}
