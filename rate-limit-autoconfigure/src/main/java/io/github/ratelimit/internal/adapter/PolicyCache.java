package io.github.ratelimit.internal.adapter;

import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.engine.Limiter;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A value that is worked out from the policies in force, and kept until one of them changes. Threads may race to work it out. */
public final class PolicyCache<T> {

    private record Known<T>(Map<String, Limiter> limiters, T value) {}

    private final Engine engine;
    private final Function<Map<String, Limiter>, T> derive;
    private volatile @Nullable Known<T> known;

    public PolicyCache(Engine engine, Function<Map<String, Limiter>, T> derive) {
        this.engine = engine;
        this.derive = derive;
    }

    public T get() {
        Known<T> current = known;
        Map<String, Limiter> limiters = engine.limiters();
        if (current == null || current.limiters() != limiters) {
            current = new Known<>(limiters, derive.apply(limiters));
            known = current;
        }
        return current.value();
    }
}
