package io.github.ratelimit.config;

import java.util.Collection;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.springframework.util.StringUtils;

/**
 * One value as it was written.
 *
 * @param property its name in its source
 * @param value text with its placeholders, or the number or boolean that YAML made of it
 * @param origin where it was written, worked out only for a report
 */
record Setting(String property, Object value, Supplier<String> origin) {

    /** Names under which a secret may stand, even by mistake. */
    private static final Pattern SECRET = Pattern.compile(
            "(?i)clients(?!.*[._](plan|addresses|users|roles)(\\[\\d+]|_\\d+_?)?$)|secret|password|api[-_]?keys?(\\[\\d+])?$");

    private static final int LONGEST_SHOWN = 200;

    String text() {
        if (value instanceof Collection<?> items) {
            return items.stream().map(String::valueOf).collect(Collectors.joining(","));
        }
        return value instanceof Map<?, ?> map && map.isEmpty() ? "" : value.toString();
    }

    ConfigurationMistake mistake(String problem, String fix) {
        String shown = SECRET.matcher(property).find() && !text().isBlank()
                ? "(hidden)"
                : '"' + StringUtils.truncate(text(), LONGEST_SHOWN) + '"';
        return new ConfigurationMistake(
                String.format(
                        "Invalid rate limit setting:%n%n    Property: %s%n    Value: %s%n    Origin: %s%n    Reason: %s",
                        property.replaceFirst("(?i)(api-?keys?)(\\.|\\[\\D|\\[\\d+]\\.).*", "$1.(hidden)"),
                        shown,
                        origin.get(),
                        problem),
                fix);
    }

    @Override
    public String toString() {
        return property;
    }
}
