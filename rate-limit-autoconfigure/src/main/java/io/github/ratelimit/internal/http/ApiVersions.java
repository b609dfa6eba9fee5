package io.github.ratelimit.internal.http;

import java.lang.reflect.Method;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/**
 * Makes a pattern follow the API version in its path: Spring 7 serves /api/1.0/orders and /api/x1/orders as it serves
 * /api/v1/orders. Each web stack asks the application's own strategy, by reflection, as Spring 6 has none.
 *
 * @param <R> the web stack's request
 */
public abstract class ApiVersions<R> implements RoutePattern.Versions {

    /** A wildcard, a variable, or a word such as oauth2 or s3, which Spring would read as the version 2 or 3. */
    private static final Pattern NAMES_NO_VERSION = Pattern.compile("\\*+|\\{\\*?\\w+}|(?![vV]\\d)[A-Za-z_-]+\\d.*");

    private final Object strategy;
    private final Method parseVersion;

    protected ApiVersions(Object strategy, Class<?> type) {
        this.strategy = strategy;
        this.parseVersion = ClassUtils.getMethod(type, "parseVersion", String.class);
    }

    /** Returns a request that has nothing but this path. */
    protected abstract R requestFor(String path);

    /** Returns the text that the strategy takes for a request's version. */
    protected abstract @Nullable String versionText(R request);

    /** Returns the version that will serve a request, wherever in it the strategy finds that. */
    public final @Nullable Object versionOf(R request) {
        return parse(versionText(request));
    }

    @Override
    public final RoutePattern follow(PathPattern pattern, PathPatternParser parser) {
        String[] segments = pattern.getPatternString().split("/", -1);
        String[] sample = segments.clone();
        for (int i = 0; i < sample.length; i++) {
            sample[i] = PathOverlap.isLiteral(segments[i]) ? segments[i] : "v" + (9000 + i);
        }
        String found = versionText(requestFor(String.join("/", sample)));
        int at = found == null ? -1 : List.of(sample).indexOf(found);
        if (at < 0 || NAMES_NO_VERSION.matcher(segments[at]).matches()) {
            return new RoutePattern(pattern);
        }
        Predicate<Object> named = namedBy(segments[at], parser);
        segments[at] = "*";
        return new RoutePattern(
                pattern,
                parser.parse(String.join("/", segments)),
                new RoutePattern.Version(named, path -> versionOf(requestFor(path.value()))));
    }

    /** A segment such as {@code v*} names each version that it matches in one of its usual spellings. */
    private Predicate<Object> namedBy(String segment, PathPatternParser parser) {
        if (PathOverlap.isLiteral(segment)) {
            Object named = parse(segment);
            return version -> version.equals(named);
        }
        PathPattern pattern = parser.parse("/" + segment);
        return version -> Stream.iterate(
                        version.toString(),
                        text -> !text.isEmpty(),
                        text -> text.endsWith(".0") ? text.substring(0, text.length() - 2) : "")
                .flatMap(text -> Stream.of("/" + text, "/v" + text))
                .anyMatch(text -> pattern.matches(PathContainer.parsePath(text)));
    }

    private @Nullable Object parse(@Nullable String text) {
        return StringUtils.hasText(text) ? ask(parseVersion, text) : null;
    }

    protected final @Nullable Object ask(Method question, Object argument) {
        try {
            return ReflectionUtils.invokeMethod(question, strategy, argument);
        } catch (RuntimeException notAVersion) {
            return null;
        }
    }
}
