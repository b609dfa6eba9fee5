package io.github.ratelimit.config;

import static io.github.ratelimit.policy.InvalidSettingException.require;
import static java.util.Objects.requireNonNull;

import io.github.ratelimit.policy.InvalidSettingException;
import io.github.ratelimit.policy.KeyPart;
import io.github.ratelimit.policy.Names;
import io.github.ratelimit.policy.Policy;
import io.github.ratelimit.policy.PolicySettings;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.util.StringUtils;

/**
 * The application's settings, with the defaults that annotations add to its policies. Whatever is built from them is
 * built through {@link #check}, so that a mistake is reported where it was written.
 */
public final class RateLimitSettings {

    /** An annotation, as a source of settings. */
    private record Annotated(String where, List<String> values) {}

    private static final Shape POLICY =
            requireNonNull(Shape.ROOT.field("policies")).shape().element();

    private final Section root;
    private final Section policies;
    private final SettingsBinder binder;
    private final RateLimitProperties properties;
    private final Map<String, Map<String, String>> liveChanges = new HashMap<>();

    /** Reads the settings, or throws {@link ConfigurationMistake}. */
    public RateLimitSettings(ConfigurableEnvironment environment) {
        this.root = SettingsReader.read(environment);
        this.policies = root.open("policies", true);
        this.binder = new SettingsBinder(environment);
        respell(
                "plans",
                root.open("clients", true).children().stream()
                        .map(client -> client.child("plan"))
                        .filter(Objects::nonNull)
                        .flatMap(Section::settings)
                        .map(plan -> environment
                                .resolvePlaceholders(plan.text())
                                .strip()
                                .toLowerCase(Locale.ROOT)));
        respell("regions", root.open("regions", true).children().stream().map(Section::name));
        this.properties = (RateLimitProperties) binder.bindRecord(Shape.ROOT, root);
    }

    /** Lets PLANS_PROPLUS in an environment variable mean the plan that is {@code pro-plus} everywhere else. */
    private void respell(String overrides, Stream<String> namesElsewhere) {
        List<Section> sections = policies.children().stream()
                .map(policy -> policy.child(overrides))
                .filter(Objects::nonNull)
                .toList();
        Stream<String> spelled = sections.stream()
                .flatMap(section -> section.children().stream())
                .filter(Section::isSpelled)
                .map(Section::name);
        Map<String, String> spellings = Stream.concat(spelled, namesElsewhere)
                .collect(Collectors.toMap(Names::uniform, name -> name, (first, second) -> first));
        sections.forEach(section -> section.respell(spellings));
    }

    /** Returns the settings as the environment has them. Use {@link #policy} for policies, which annotations add to. */
    public RateLimitProperties properties() {
        return properties;
    }

    public synchronized List<String> policyNames() {
        return policies.children().stream().map(Section::name).toList();
    }

    public synchronized boolean hasPolicy(String name) {
        return policies.child(name) != null;
    }

    /** Parses a policy as it stands now. */
    public synchronized Policy policy(String name) {
        return policy(name, liveChanges.getOrDefault(name, Map.of()), policy -> {});
    }

    /** Parses and checks a policy as it would be with other values for some properties, given by their dotted paths. */
    public synchronized Policy policy(String name, Map<String, String> changes, Consumer<Policy> checks) {
        Map<String, Setting> replacements = new HashMap<>();
        changes.forEach((path, text) -> {
            Setting setting = new Setting(path, text, () -> "live change");
            if (text.contains("${")) {
                // The report of a bad value would show whatever the placeholder stands for.
                throw setting.mistake("A live change takes no placeholder.", "Give the value itself.");
            }
            replacements.put(path, setting);
        });
        Section section = requireNonNull(policies.child(name)).with(replacements);
        PolicySettings settings = (PolicySettings) binder.bindRecord(POLICY, section);
        try {
            Policy policy = new Policy(section.name(), settings, properties.mode());
            require(
                    !policy.key().has(KeyPart.Source.EXPRESSION) || !configures(name, "key"),
                    "key",
                    "An expression works only in an annotation, where there are arguments.",
                    "Write @RateLimited(policy = \"" + name
                            + "\", key = \"#...\"), or use param:NAME, path:NAME or header:NAME here.");
            checks.accept(policy);
            return policy;
        } catch (InvalidSettingException e) {
            throw binder.locate(section, e);
        }
    }

    /** Makes {@link #policy(String)} apply these changes from now on. */
    public synchronized void change(String name, Map<String, String> changes) {
        liveChanges.put(name, changes);
    }

    /** Notes that an annotation names this policy, which settles how the name is spelled. */
    public synchronized void mention(String policy) {
        Names.check(policy);
        policies.open(policy, true);
    }

    /** Returns whether the environment, not an annotation, sets this property of a policy. */
    public synchronized boolean configures(String policy, String property) {
        Section section = policies.find(policy + "." + property);
        return section != null && !(section.source() instanceof Annotated);
    }

    public synchronized boolean sets(String policy, String property) {
        return policies.find(policy + "." + property) != null;
    }

    /** Sets a property of a policy from an annotation, unless the environment sets it. Annotations must agree. */
    public synchronized void declare(String policy, String property, List<String> values, String where) {
        Section section = policies.open(policy, true).open(property, true);
        if (section.source() instanceof Annotated earlier) {
            if (!comparable(earlier.values()).equals(comparable(values))) {
                throw ConfigurationMistake.inAnnotation(
                        where,
                        "It gives the policy '" + policy + "' the " + property + " " + values + ", but "
                                + earlier.where() + " gives it " + earlier.values() + ".",
                        "Make the two agree, or set it once, in rate-limit.policies." + policy + "." + property + ".");
            }
            return;
        }
        Annotated source = new Annotated(where, values);
        for (int i = 0; i < values.size(); i++) {
            section.offer(
                    source,
                    i,
                    new Setting(
                            property.equals("limit") ? "value" : property,
                            values.get(i),
                            () -> "@RateLimited on " + where));
        }
    }

    /** Each method has expressions of its own, on its own arguments. */
    private static List<String> comparable(List<String> values) {
        return values.stream()
                .map(value -> KeyPart.isExpression(value)
                        ? "#"
                        : StringUtils.trimAllWhitespace(value).toLowerCase(Locale.ROOT))
                .sorted()
                .toList();
    }

    /** Returns the text with its placeholders filled in, or throws {@link InvalidSettingException}. */
    public String resolve(String text) {
        return binder.resolve(text);
    }

    /** Builds something from the settings below a dotted path, and reports a mistake where it was written. */
    public <T> T check(String path, Supplier<T> builder) {
        try {
            return builder.get();
        } catch (InvalidSettingException e) {
            throw binder.locate(root, path.isEmpty() ? e : e.under(path));
        }
    }

    /** As {@link #check}, where nothing is built. */
    public void verify(String path, Runnable checks) {
        check(path, () -> {
            checks.run();
            return this;
        });
    }
}
