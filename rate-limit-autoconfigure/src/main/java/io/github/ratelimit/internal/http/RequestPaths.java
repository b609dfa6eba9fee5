package io.github.ratelimit.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.UriUtils;

/**
 * The paths, inside the context path, by which a request can reach a handler. Spring MVC routes by the path as it was
 * sent, and the container by the normalised one, so {@code /x/../api} must be tried both ways.
 */
public final class RequestPaths {

    private final String sent;
    private final String normalised;
    private final Supplier<@Nullable Object> apiVersion;
    private @Nullable List<PathContainer> parsed;

    /** Takes the path that was sent, and the container's decoded form of it. */
    public RequestPaths(String sent, String normalised) {
        this(sent, normalised, () -> null);
    }

    /** Also takes the API version that will serve the request. It is asked for only if a pattern names one. */
    public RequestPaths(String sent, String normalised, Supplier<@Nullable Object> apiVersion) {
        this.apiVersion = apiVersion;
        this.sent = sent.isEmpty() ? "/" : sent;
        this.normalised = normalised.isEmpty() ? this.sent : normalised;
    }

    /** Returns the path if there is only one way to read it, and otherwise null. Such a path often needs no parsing. */
    public @Nullable String plain() {
        return normalised.equals(sent) && isPlain(sent) ? sent : null;
    }

    @Nullable
    Object apiVersion() {
        return apiVersion.get();
    }

    public static boolean isPlain(String text) {
        return text.indexOf('%') < 0 && text.indexOf(';') < 0;
    }

    List<PathContainer> parsed() {
        if (parsed == null) {
            PathContainer asSent = parse(sent);
            parsed = asSent == null
                    ? List.of(parseNormalised())
                    : normalised.equals(sent) ? List.of(asSent) : List.of(asSent, parseNormalised());
        }
        return parsed;
    }

    private PathContainer parseNormalised() {
        return PathContainer.parsePath(UriUtils.encodePath(normalised, UTF_8).replace(";", "%3B"));
    }

    private static @Nullable PathContainer parse(String path) {
        try {
            return PathContainer.parsePath(path);
        } catch (IllegalArgumentException badEscape) {
            return null;
        }
    }
}
