package io.github.ratelimit.internal.adapter;

import io.github.ratelimit.RateLimitExceededException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ReflectionUtils;

/**
 * Tells the application's exception handlers that are meant for a refusal from those that would catch it by accident. The first kind
 * decides what the caller is told, and the second is passed over.
 *
 * @param annotation the name of the annotation that marks a protocol's exception handlers
 */
public record ExceptionHandlers(String annotation) {

    /** Returns whether any bean with this annotation has a handler that is meant for a refusal. */
    public boolean existIn(ListableBeanFactory beans, Class<? extends Annotation> advice) {
        return Arrays.stream(beans.getBeanNamesForAnnotation(advice))
                .map(name -> beans.getType(name, false))
                .filter(Objects::nonNull)
                .flatMap(type -> Arrays.stream(ReflectionUtils.getUniqueDeclaredMethods(type)))
                .anyMatch(this::namesRefusal);
    }

    /** Returns whether a handler of these types is meant for a refusal. */
    public static boolean namesRefusal(Collection<? extends Class<?>> handled) {
        return handled.stream().anyMatch(RateLimitExceededException.class::isAssignableFrom);
    }

    public boolean namesRefusal(Method method) {
        return namesRefusal(handledBy(method));
    }

    /** Returns whether this is a handler that would get a refusal, and does not name it. */
    public boolean isCatchAll(Method method) {
        List<Class<?>> types = handledBy(method);
        return !namesRefusal(types)
                && types.stream()
                        .anyMatch(type ->
                                type != Object.class && type.isAssignableFrom(RateLimitExceededException.class));
    }

    /** Returns the types that a handler lists, or else those of its parameters. */
    private List<Class<?>> handledBy(Method method) {
        MergedAnnotation<?> handler = MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                .get(annotation);
        if (!handler.isPresent()) {
            return List.of();
        }
        Class<?>[] listed = handler.getClassArray(MergedAnnotation.VALUE);
        return List.of(listed.length > 0 ? listed : method.getParameterTypes());
    }
}
