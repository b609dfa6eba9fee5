package io.github.ratelimit.internal.http;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.springframework.http.HttpHeaders;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Reads and removes the lines of a field. {@link HttpHeaders} takes the name as an Object in Spring 6, and as a String in 7. */
public final class HeaderLines {
    private static final Method GET = find("get");
    private static final Method REMOVE = find("remove");

    private HeaderLines() {}

    private static Method find(String name) {
        Class<?> key = Map.class.isAssignableFrom(HttpHeaders.class) ? Object.class : String.class;
        return ClassUtils.getMethod(HttpHeaders.class, name, key);
    }

    @SuppressWarnings("unchecked")
    public static List<String> of(HttpHeaders headers, String name) {
        return headers.getFirst(name) == null
                ? List.of()
                : (List<String>) requireNonNull(ReflectionUtils.invokeMethod(GET, headers, name));
    }

    public static void remove(HttpHeaders headers, String name) {
        ReflectionUtils.invokeMethod(REMOVE, headers, name);
    }

    public static List<String> names(HttpHeaders headers) {
        List<String> names = new ArrayList<>();
        headers.forEach((name, lines) -> names.add(name));
        return names;
    }
}
