package io.github.ratelimit.internal.http;

import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/**
 * One path pattern from the settings.
 *
 * @param anyVersion the pattern with a wildcard for its API version; the written one if it names none
 * @param version the API version that the pattern names, or null
 */
public record RoutePattern(
        PathPattern written,
        PathPattern anyVersion,
        @Nullable Version version) {

    /** Tells whether a version is one that a pattern names, and which version a path spells. */
    public record Version(Predicate<Object> isNamed, Function<PathContainer, @Nullable Object> ofPath) {
        boolean names(@Nullable Object version) {
            return version != null && isNamed.test(version);
        }
    }

    /** Makes a pattern follow the API version in its path, by the rules of the application's web stack. */
    public interface Versions {

        Versions NONE = (pattern, parser) -> new RoutePattern(pattern);

        RoutePattern follow(PathPattern pattern, PathPatternParser parser);
    }

    public RoutePattern(PathPattern written) {
        this(written, written, null);
    }

    /**
     * Returns the form of this pattern that covers a path, or null. An application may take a header's version over the
     * path's, and then either of the two is enough.
     */
    @Nullable
    PathPattern cover(PathContainer path, RequestPaths request) {
        if (written.matches(path)) {
            return written;
        }
        boolean sameVersion = version != null
                && anyVersion.matches(path)
                && (version.names(request.apiVersion())
                        || version.names(version.ofPath().apply(path)));
        return sameVersion ? anyVersion : null;
    }

    /** Returns whether this pattern exempts a path. Here the path's version and the request's must both be the named one. */
    boolean exempts(PathContainer path, RequestPaths request) {
        if (version == null) {
            return written.matches(path);
        }
        return (written.matches(path)
                        || (anyVersion.matches(path)
                                && version.names(version.ofPath().apply(path))))
                && (request.apiVersion() == null || version.names(request.apiVersion()));
    }
}
