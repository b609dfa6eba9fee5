package io.github.ratelimit.config;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.policy.Names;
import java.lang.reflect.Constructor;
import java.lang.reflect.Parameter;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** What may stand at one place in the settings, as the property records declare it. */
final class Shape {

    enum Form {
        RECORD,
        MAP,
        LIST,
        VALUE
    }

    /** A record's component, with its property name and default. */
    record Field(String name, Shape shape, @Nullable String defaultValue) {}

    static final Shape ROOT = new Shape(ResolvableType.forClass(RateLimitProperties.class));

    final Form form;
    final Class<?> type;

    /** By uniform name, in the order of the record's constructor. */
    private final Map<String, Field> fields = new LinkedHashMap<>();

    private final @Nullable Shape element;

    private Shape(ResolvableType declared) {
        type = ClassUtils.resolvePrimitiveIfNecessary(declared.toClass());
        form = type.isRecord()
                ? Form.RECORD
                : type == Map.class ? Form.MAP : type == List.class ? Form.LIST : Form.VALUE;
        element = form == Form.MAP
                ? new Shape(declared.getGeneric(1))
                : form == Form.LIST ? new Shape(declared.getGeneric(0)) : null;
        if (form == Form.RECORD) {
            Parameter[] parameters = constructor().getParameters();
            for (Parameter parameter : parameters) {
                DefaultValue fallback = parameter.getAnnotation(DefaultValue.class);
                Shape shape = new Shape(ResolvableType.forType(parameter.getParameterizedType()));
                fields.put(
                        Names.uniform(parameter.getName()),
                        new Field(
                                Names.dashed(parameter.getName()),
                                shape,
                                fallback == null ? null : fallback.value()[0]));
            }
        }
    }

    Constructor<?> constructor() {
        return type.getConstructors()[0];
    }

    @Nullable
    Field field(String name) {
        return fields.get(Names.uniform(name));
    }

    Collection<Field> fields() {
        return fields.values();
    }

    List<String> fieldNames() {
        return fields.values().stream().map(Field::name).toList();
    }

    /** Returns the shape of a map's values or a list's items. */
    Shape element() {
        return requireNonNull(element);
    }

    /**
     * Joins words into the steps of a property below this shape, where it is not known which words belong together.
     * Returns null if no way of joining them names a property. Shorter names are tried first.
     */
    @Nullable
    List<String> join(List<String> words, String separator) {
        if (form == Form.LIST || form == Form.VALUE) {
            boolean indexed = form == Form.LIST && words.size() == 1 && isIndex(words.get(0));
            return words.isEmpty() || indexed ? words : null;
        }
        for (int end = 1; end <= words.size(); end++) {
            String step = String.join(separator, words.subList(0, end));
            Field field = field(step);
            Shape next = form == Form.MAP ? element : field == null ? null : field.shape();
            List<String> rest = next == null ? null : next.join(words.subList(end, words.size()), separator);
            if (rest != null) {
                return Stream.concat(Stream.of(step), rest.stream()).toList();
            }
        }
        return null;
    }

    static boolean isIndex(String word) {
        return !word.isEmpty() && word.length() < 10 && word.chars().allMatch(c -> c >= '0' && c <= '9');
    }
}
