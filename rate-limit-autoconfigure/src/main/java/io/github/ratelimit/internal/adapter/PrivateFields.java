package io.github.ratelimit.internal.adapter;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;

/** Reads the fields of Spring's objects, where Spring has no getter and no hook. Each such field needs a hint for native images. */
public final class PrivateFields {

    private PrivateFields() {}

    public static @Nullable Object find(Object owner, String name) {
        return new DirectFieldAccessor(owner).getPropertyValue(name);
    }

    /** Returns a field that is never null, as the type that the caller expects. */
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    public static <T> T get(Object owner, String name) {
        return (T) requireNonNull(find(owner, name), name);
    }
}
