package io.github.ratelimit.config;

import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;

/** Keeps, for a native image, the constructors from which {@link Shape} learns the settings. */
final class SettingsHints implements RuntimeHintsRegistrar {

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        register(Shape.ROOT, hints.reflection());
    }

    private static void register(Shape shape, ReflectionHints hints) {
        if (shape.form == Shape.Form.RECORD) {
            hints.registerConstructor(shape.constructor(), ExecutableMode.INVOKE);
            shape.fields().forEach(field -> register(field.shape(), hints));
        } else if (shape.form != Shape.Form.VALUE) {
            register(shape.element(), hints);
        }
    }
}
