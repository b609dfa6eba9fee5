package io.github.ratelimit.web;

import static io.github.ratelimit.policy.InvalidSettingException.require;

import io.github.ratelimit.policy.InvalidSettingException;
import io.github.ratelimit.policy.KeyPart;
import io.github.ratelimit.policy.KeySpec;
import io.github.ratelimit.policy.Policy;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;
import org.springframework.web.util.pattern.PatternParseException;

/** A list of path patterns from the settings. */
public final class PathPatterns {

    private static final Pattern NOT_IN_A_PATH = Pattern.compile("^['\\[]|[\"#;]|[^/]\\*\\*|\\*\\*[^/]");

    private final List<PathPattern> patterns;

    /** Parses the patterns of a property, or throws {@link InvalidSettingException}. */
    PathPatterns(String property, @Nullable List<String> texts, PathPatternParser parser) {
        this.patterns = InvalidSettingException.parseEach(property, texts, text -> {
            require(
                    !text.contains("://")
                            && !StringUtils.containsWhitespace(
                                    text.replaceAll("\\{.*}", "").replaceAll(" (?!/)", "")),
                    "",
                    "'" + text + "' is not one path.",
                    "Write paths without a host, like /api/**, and put commas between them.");
            require(
                    !NOT_IN_A_PATH.matcher(text.replaceAll("\\{.*}", "")).find(),
                    "",
                    "'" + text + "' would match only that very text.",
                    "Put commas between paths and write ** as a whole segment, like /api/**. A .properties file takes no quotes, and no comment after a value.");
            try {
                return parser.parse(parser.initFullPathPattern(text));
            } catch (PatternParseException e) {
                throw new InvalidSettingException(
                        "",
                        "'" + text + "' is not a path pattern: " + e.getMessage() + ".",
                        "Write it like /api/** or /users/{id}.");
            }
        });
    }

    /** Checks a policy's patterns, and that each of them has the variables that its key reads. */
    public static void check(Policy policy) {
        new PathPatterns("paths", policy.paths(), PathPatternParser.defaultInstance).checkVariables(policy.key());
        check("exclude", policy.exclude());
    }

    public static void check(String property, @Nullable List<String> texts) {
        PathPatterns unused = new PathPatterns(property, texts, PathPatternParser.defaultInstance);
    }

    private void checkVariables(KeySpec key) {
        for (KeyPart part : key.parts()) {
            for (PathPattern pattern : patterns) {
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

    boolean matches(PathContainer path) {
        for (PathPattern pattern : patterns) {
            if (pattern.matches(path)) {
                return true;
            }
        }
        return false;
    }

    /** Returns whether the request matches whichever way it is routed. */
    boolean matchesAll(List<PathContainer> paths) {
        for (PathContainer path : paths) {
            if (!matches(path)) {
                return false;
            }
        }
        return true;
    }

    List<PathPattern> patterns() {
        return patterns;
    }
}
