package io.github.ratelimit.internal.adapter;

import io.github.ratelimit.RateLimitExceededException;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Looks through the exceptions that frameworks wrap around one another. */
public final class Causes {
    private static final int DEEPEST = 16;

    private Causes() {}

    /** Returns the exception and its causes. */
    public static Stream<Throwable> of(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Causes::inner).limit(DEEPEST);
    }

    /** Reactor joins the failures of parallel calls in an exception that has no cause. The first stands for them. */
    private static @Nullable Throwable inner(Throwable failure) {
        boolean joined = failure.getClass().getName().equals("reactor.core.Exceptions$CompositeException");
        return joined && failure.getSuppressed().length > 0 ? failure.getSuppressed()[0] : failure.getCause();
    }

    /** Returns the refusal that an exception is or wraps, or null. */
    public static @Nullable RateLimitExceededException refusalIn(Throwable failure) {
        if (failure instanceof RateLimitExceededException refusal) {
            return refusal;
        }
        return of(failure)
                .filter(RateLimitExceededException.class::isInstance)
                .map(RateLimitExceededException.class::cast)
                .findFirst()
                .orElse(null);
    }
}
