package io.github.ratelimit.internal.http;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.core.io.Resource;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.util.pattern.PathPatternParser;

/** The paths that an application serves, inside its context path, as far as its web stack can list them. */
public abstract class AppRoutes {
    private static final Pattern PATH = Pattern.compile("/[^\\s',\\]]*");

    /** What comes before each of the web stack's routes. */
    protected final String servletPath;

    protected final List<String> listed = new ArrayList<>();

    /** Patterns under which something serves routes that it does not list. */
    protected final List<String> unlisted = new ArrayList<>();

    /** Where the static files are that are served at the root. */
    protected final List<Resource> staticFiles = new ArrayList<>();

    private final PathPatternParser parser;

    protected AppRoutes(PathPatternParser parser, String servletPath) {
        this.parser = parser;
        this.servletPath = servletPath;
    }

    /** Spring Security's filters serve /login and the like. They keep those paths in matchers, and have no getters. */
    protected final void addPathsOfMatchers(Object filter, Class<?> matcherType) {
        ReflectionUtils.doWithFields(
                filter.getClass(),
                field -> {
                    ReflectionUtils.makeAccessible(field);
                    PATH.matcher(String.valueOf(field.get(filter)))
                            .results()
                            .map(MatchResult::group)
                            .forEach(listed::add);
                },
                field -> field.getType() == matcherType);
    }

    /** Returns false only if no request that matches the pattern can reach anything. */
    public boolean mayServe(String pattern) {
        return overlaps(pattern, listed.stream()) || mayServeUnlisted(pattern) || mayBeStaticFile(pattern);
    }

    private boolean mayBeStaticFile(String pattern) {
        if (!PathOverlap.exists(pattern, servletPath + "/**", parser)) {
            return false;
        }
        List<String> segments = PathOverlap.segments(pattern);
        String file = segments.stream()
                .skip(PathOverlap.segments(servletPath).size())
                .takeWhile(PathOverlap::isLiteral)
                .collect(Collectors.joining("/"));
        return staticFiles.stream().anyMatch(location -> {
            try {
                return location.createRelative(file).exists();
            } catch (IOException e) {
                return false;
            }
        });
    }

    /** Returns whether the pattern covers a known route that itself starts with the prefix, and not with a variable. */
    public boolean servesUnder(String prefix, String pattern) {
        return overlaps(pattern, listed.stream().filter(route -> PathOverlap.startsWith(route, prefix)))
                || mayBeStaticFile(pattern);
    }

    public boolean mayServeUnlisted(String pattern) {
        return overlaps(pattern, unlisted.stream());
    }

    private boolean overlaps(String pattern, Stream<String> routes) {
        return routes.anyMatch(route -> PathOverlap.exists(pattern, route, parser));
    }
}
