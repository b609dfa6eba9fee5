package io.github.ratelimit.config;

import static io.github.ratelimit.policy.InvalidSettingException.require;
import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.policy.InvalidSettingException;
import io.github.ratelimit.policy.Names;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.boot.origin.Origin;
import org.springframework.boot.origin.OriginLookup;
import org.springframework.boot.origin.TextResourceOrigin;
import org.springframework.core.env.CompositePropertySource;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.util.StringUtils;

/** Collects the {@code rate-limit} properties of every source into one tree, and rejects names that mean nothing. */
final class SettingsReader {

    private static final System.Logger LOG = System.getLogger(SettingsReader.class.getName());

    // \W: Spring leaves a byte-order mark on the first name of a .properties file.
    private static final Pattern PREFIX = Pattern.compile("\\W*rate[-_]?limit(?=[.\\[]|$)", Pattern.CASE_INSENSITIVE);
    private static final Pattern VARIABLE_PREFIX = Pattern.compile("rate[-_]?limit(?=[._])", Pattern.CASE_INSENSITIVE);
    private static final Pattern STEP = Pattern.compile("\\[([^\\]]*)]|([^.\\[]+)");

    private final Section root = new Section("rate-limit");

    private SettingsReader() {}

    static Section read(ConfigurableEnvironment environment) {
        SettingsReader reader = new SettingsReader();
        environment.getPropertySources().forEach(reader::read);
        return reader.root;
    }

    private void read(PropertySource<?> source) {
        if (source instanceof CompositePropertySource composite) {
            composite.getPropertySources().forEach(this::read);
        } else if (source instanceof EnumerablePropertySource<?> properties) {
            boolean variables = source instanceof SystemEnvironmentPropertySource;
            for (String name : properties.getPropertyNames()) {
                Matcher prefix = (variables ? VARIABLE_PREFIX : PREFIX).matcher(name);
                if (prefix.lookingAt()) {
                    Setting setting = new Setting(
                            name, requireNonNullElse(source.getProperty(name), ""), () -> origin(source, name));
                    read(source, setting, name.substring(prefix.end()), variables);
                }
            }
        }
    }

    private void read(PropertySource<?> source, Setting setting, String path, boolean variable) {
        List<String> steps = variable
                ? Shape.ROOT.join(
                        List.of(StringUtils.tokenizeToStringArray(path.toLowerCase(Locale.ROOT), "._-[]")), "-")
                : STEP.matcher(path)
                        .results()
                        .map(step -> requireNonNullElse(step.group(1), step.group()))
                        .toList();
        if (steps == null) {
            // Not fatal: Kubernetes makes such variables for any service that is named rate-limit.
            LOG.log(
                    System.Logger.Level.WARNING,
                    "The environment variable " + setting.property()
                            + " names no rate-limit property, and is ignored. Names look like RATELIMIT_POLICIES_API_LIMIT.");
        } else if (!steps.isEmpty() || !setting.text().isBlank()) {
            try {
                place(source, setting, steps, !variable);
            } catch (InvalidSettingException e) {
                throw setting.mistake(e.problem(), e.fix());
            }
        }
    }

    private void place(Object source, Setting setting, List<String> steps, boolean spelled) {
        Section section = root;
        Shape shape = Shape.ROOT;
        int next = 0;
        for (; shape.form == Shape.Form.RECORD || shape.form == Shape.Form.MAP; next++) {
            if (next == steps.size()) {
                throw new InvalidSettingException(
                        "",
                        setting.text().isBlank() ? "It is empty." : "It needs properties below it, not a value.",
                        shape.form == Shape.Form.MAP
                                ? "Add a named entry below it, or remove it."
                                : "Indent at least one of these below it, or remove it: "
                                        + String.join(", ", shape.fieldNames()) + ".");
            }
            if (shape.form == Shape.Form.MAP) {
                require(
                        !Shape.isIndex(steps.get(next)) || !setting.property().contains("[" + steps.get(next) + "]."),
                        "",
                        "'" + section.name() + "' takes names, not a list.",
                        "Remove the dashes, and put each entry under its own name, such as 'api:'.");
                section = section.open(entryName(shape, steps.subList(next, steps.size())), spelled);
                shape = shape.element();
            } else {
                require(
                        shape != Shape.ROOT
                                || steps.size() < 2
                                || shape.field(steps.get(0)) != null
                                || !Set.of("limit", "paths").contains(steps.get(1)),
                        "",
                        "There is no property '" + steps.get(next) + "' here.",
                        "A policy goes under rate-limit.policies.");
                Shape.Field field = field(shape, steps.get(next));
                section = section.open(field.name(), true);
                shape = field.shape();
            }
        }
        boolean indexed = shape.form == Shape.Form.LIST && next == steps.size() - 1 && Shape.isIndex(steps.get(next));
        require(
                indexed || next == steps.size(),
                "",
                "'" + section.name()
                        + (shape.form == Shape.Form.LIST
                                ? "' takes a value or a list of values."
                                : "' takes one value."),
                "Write the value after its name. In YAML, a value that holds ': ' or starts with '{' needs quotes.");
        section.offer(source, indexed ? Integer.parseInt(steps.get(next)) : 0, setting);
    }

    private static String entryName(Shape map, List<String> steps) {
        // A dot in a name looks like one more level.
        List<String> joined = map.join(steps, ".");
        String name = joined == null ? steps.get(0) : joined.get(0);
        boolean misspeltField = joined != null && joined.size() == 1 && map.element().form == Shape.Form.RECORD;
        Names.check(misspeltField ? steps.get(0) : name);
        return steps.get(0);
    }

    private static Shape.Field field(Shape shape, String name) {
        Shape.Field field = shape.field(name);
        if (field == null) {
            throw new InvalidSettingException(
                    "",
                    "There is no property '" + name + "' here.",
                    Names.suggest(name, shape.fieldNames()) + "The properties here are "
                            + String.join(", ", shape.fieldNames()) + ".");
        }
        return field;
    }

    private static String origin(PropertySource<?> source, String name) {
        if (source instanceof SystemEnvironmentPropertySource) {
            return "environment variable " + name;
        }
        for (Origin origin = OriginLookup.getOrigin(source, name); origin != null; origin = origin.getParent()) {
            if (origin instanceof TextResourceOrigin text && text.getResource() != null && text.getLocation() != null) {
                return text.getResource().getDescription() + ", line "
                        + (text.getLocation().getLine() + 1);
            }
        }
        return source.getName();
    }
}
