package io.github.ratelimit.internal.http;

import static io.github.ratelimit.internal.policy.InvalidSettingException.require;

import io.github.ratelimit.internal.policy.InvalidSettingException;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.KeySpec;
import io.github.ratelimit.internal.policy.Policy;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;
import org.springframework.web.util.pattern.PatternParseException;

/** A list of path patterns from the settings. */
public final class PathPatterns {

    private final List<RoutePattern> patterns;

    /** Parses the patterns of a property, or throws {@link InvalidSettingException}. */
    PathPatterns(
            String property, @Nullable List<String> texts, PathPatternParser parser, RoutePattern.Versions versions) {
        this.patterns = InvalidSettingException.parseEach(property, texts, text -> parse(text, parser)).stream()
                .flatMap(List::stream)
                .map(pattern -> versions.follow(pattern, parser))
                .toList();
    }

    private PathPatterns(String property, @Nullable List<String> texts) {
        this(property, texts, PathPatternParser.defaultInstance, RoutePattern.Versions.NONE);
    }

    /** A pattern with a last slash stands for the path without it too. */
    private static List<PathPattern> parse(String text, PathPatternParser parser) {
        PathSyntax.check(text);
        String full = ("/" + text).replaceAll("/+", "/").replaceFirst("\\*\\*/$", "**");
        try {
            return Stream.of(full.replaceFirst("(?<=.)/$", ""), full)
                    .distinct()
                    .map(parser::parse)
                    .toList();
        } catch (PatternParseException e) {
            throw new InvalidSettingException(
                    "",
                    "'" + text + "' is not a path pattern: " + e.getMessage() + ".",
                    "Write it like /api/** or /users/{id}.");
        }
    }

    /** Checks a policy's patterns, and that each of them has the variables that its key reads. */
    public static void check(Policy policy) {
        new PathPatterns("paths", policy.paths()).checkVariables(policy.key());
        check("exclude", policy.exclude());
    }

    public static void check(String property, @Nullable List<String> texts) {
        PathPatterns unused = new PathPatterns(property, texts);
    }

    private void checkVariables(KeySpec key) {
        for (KeyPart part : key.parts()) {
            for (RoutePattern route : patterns) {
                PathPattern pattern = route.written();
                require(
                        part.source() != KeyPart.Source.PATH
                                || pattern.getPatternString()
                                        .matches(".*\\{\\*?" + Pattern.quote(part.name()) + "[:}].*"),
                        "key",
                        "The path '" + pattern + "' has no variable '" + part.name() + "'.",
                        "Write the path like /accounts/{" + part.name() + "}/**.");
            }
        }
    }

    boolean exempts(PathContainer path, RequestPaths request) {
        for (RoutePattern pattern : patterns) {
            if (pattern.exempts(path, request)) {
                return true;
            }
        }
        return false;
    }

    /** Returns whether the request is exempt whichever way it is routed. */
    boolean exempts(RequestPaths request) {
        for (PathContainer path : request.parsed()) {
            if (!exempts(path, request)) {
                return false;
            }
        }
        return true;
    }

    List<RoutePattern> patterns() {
        return patterns;
    }
}
