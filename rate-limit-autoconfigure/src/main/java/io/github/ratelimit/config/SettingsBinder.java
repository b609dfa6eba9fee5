package io.github.ratelimit.config;

import static io.github.ratelimit.policy.InvalidSettingException.require;

import io.github.ratelimit.policy.InvalidSettingException;
import io.github.ratelimit.policy.KeyPart;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanInstantiationException;
import org.springframework.beans.BeanUtils;
import org.springframework.core.env.PropertyResolver;
import org.springframework.util.StringUtils;

/** Turns the settings tree into the property records. */
final class SettingsBinder {

    private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{([\\w.-]+})?");

    /** Properties whose values are identifiers, so that a number or boolean from YAML is no longer what was typed. */
    private static final Set<String> VERBATIM = Set.of("api-keys", "users", "roles", "regions", "secret");

    private final PropertyResolver placeholders;

    SettingsBinder(PropertyResolver placeholders) {
        this.placeholders = placeholders;
    }

    Object bindRecord(Shape shape, Section section) {
        List<@Nullable Object> arguments = new ArrayList<>();
        for (Shape.Field field : shape.fields()) {
            Section child = section.child(field.name());
            if (child == null) {
                child = new Section(field.name());
                if (field.defaultValue() != null) {
                    child.offer(this, 0, new Setting(field.name(), field.defaultValue(), () -> "default"));
                }
            }
            arguments.add(bind(field.shape(), child, VERBATIM.contains(field.name())));
        }
        try {
            return BeanUtils.instantiateClass(shape.constructor(), arguments.toArray());
        } catch (BeanInstantiationException e) {
            throw e.getCause() instanceof InvalidSettingException invalid ? locate(section, invalid) : e;
        }
    }

    private @Nullable Object bind(Shape shape, Section section, boolean verbatim) {
        if (shape.form == Shape.Form.RECORD) {
            return bindRecord(shape, section);
        }
        if (shape.form == Shape.Form.MAP) {
            Map<String, @Nullable Object> entries = new LinkedHashMap<>();
            section.children().forEach(child -> entries.put(child.name(), bind(shape.element(), child, verbatim)));
            return Collections.unmodifiableMap(entries);
        }
        List<Object> values = new ArrayList<>();
        for (Setting setting : section.values()) {
            try {
                require(
                        !verbatim || !(setting.value() instanceof Number || setting.value() instanceof Boolean),
                        "",
                        "YAML read it as a number or a boolean, which may not be what was typed.",
                        "Put quotes around it.");
                String text = resolve(setting);
                boolean list = shape.form == Shape.Form.LIST;
                for (String item : !list
                        ? List.of(text)
                        : verbatim ? List.of(StringUtils.tokenizeToStringArray(text, ",")) : split(text)) {
                    values.add(Values.convert(item, list ? shape.element().type : shape.type));
                }
            } catch (InvalidSettingException e) {
                throw setting.mistake(e.problem(), e.fix());
            }
        }
        return values.isEmpty() ? null : shape.form == Shape.Form.LIST ? List.copyOf(values) : values.get(0);
    }

    private String resolve(Setting setting) {
        String text = resolve(setting.text());
        require(
                !text.replace(',', ' ').isBlank(),
                "",
                "It is empty.",
                "Give it a value, or remove it."
                        + (setting.property().endsWith(".key")
                                ? " In YAML, text that starts with # is a comment unless it has quotes, as in \"#id\"; such an expression works only in @RateLimited(key = \"#id\")."
                                : ""));
        return text;
    }

    /** Returns the text with its placeholders filled in and without outer white space. */
    String resolve(String written) {
        String text = written;
        try {
            text = placeholders.resolvePlaceholders(written);
        } catch (IllegalArgumentException circular) {
            // Reported below like any placeholder without a value; this exception's message would quote the text.
        }
        Matcher unresolved = PLACEHOLDER.matcher(text);
        if (unresolved.find()) {
            throw new InvalidSettingException(
                    "",
                    "The placeholder " + unresolved.group() + " has no value.",
                    "Set that property or environment variable, or give a default after a colon.");
        }
        return text.strip();
    }

    /** Splits at commas, except inside the braces of a path pattern or in an expression. */
    private static List<String> split(String text) {
        List<String> items = new ArrayList<>();
        int depth = 0;
        int start = 0;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            depth += c == '{' || c == '(' ? 1 : c == '}' || c == ')' ? -1 : 0;
            if (c == ','
                    && depth <= 0
                    && !KeyPart.isExpression(text.substring(start, i).strip())) {
                items.add(text.substring(start, i));
                start = i + 1;
            }
        }
        items.add(text.substring(start));
        return items.stream().map(String::strip).filter(item -> !item.isEmpty()).toList();
    }

    /** Finds where a mistake below a section was written: the property itself, or the nearest part of its path that exists. */
    ConfigurationMistake locate(Section section, InvalidSettingException invalid) {
        String path = invalid.property();
        Section found = section.find(path);
        while (found == null) {
            path = path.substring(0, Math.max(0, path.lastIndexOf('.')));
            found = section.find(path);
        }
        List<Setting> candidates = found.settings().toList();
        String item = invalid.item();
        return candidates.stream()
                .filter(setting ->
                        item != null && split(resolve(setting.text())).contains(item))
                .findFirst()
                .or(() -> candidates.stream().findFirst())
                .map(setting -> setting.mistake(invalid.problem(), invalid.fix()))
                .orElseGet(() -> new ConfigurationMistake(
                        "Invalid rate limit setting '" + invalid.property() + "': " + invalid.problem(),
                        invalid.fix()));
    }
}
