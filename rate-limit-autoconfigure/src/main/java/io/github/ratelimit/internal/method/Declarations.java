package io.github.ratelimit.internal.method;

import static io.github.ratelimit.internal.policy.InvalidSettingException.require;
import static java.util.Objects.requireNonNull;

import io.github.ratelimit.RateLimited;
import io.github.ratelimit.internal.config.ConfigurationMistake;
import io.github.ratelimit.internal.config.Lists;
import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.policy.InvalidSettingException;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.Names;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.springframework.util.ClassUtils;

/**
 * Turns annotations into policy settings, so that an annotation is checked and enforced like any other policy.
 *
 * <p>Lock order: {@link MethodLimits} or the live changes first, then this object, then the settings.
 */
public final class Declarations {

    /** One annotation's use of a policy, with the key and cost that the annotation gives. */
    record Use(String policy, List<String> key, String cost) {}

    private final AnnotatedMethods methods;
    private final RateLimitSettings settings;
    private final Map<AnnotatedMethod, List<Use>> uses = new LinkedHashMap<>();

    /** The policies for which nobody set a key, each with the method whose entry point gave it its default. */
    private Map<String, AnnotatedMethod> withDefaultKey = new HashMap<>();

    Declarations(AnnotatedMethods methods, RateLimitSettings settings) {
        this.methods = methods;
        this.settings = settings;
    }

    /** Declares the annotations found since the last call, and returns the names of their policies. */
    public synchronized Set<String> declareNew() {
        List<AnnotatedMethod> added = methods.all().stream()
                .filter(method -> !uses.containsKey(method))
                .toList();
        for (AnnotatedMethod method : added) {
            try {
                uses.put(
                        method,
                        method.annotations().stream()
                                .map(annotation -> declare(settings, method, annotation, policyOf(method, annotation)))
                                .toList());
            } catch (InvalidSettingException e) {
                throw method.mistake(e);
            }
        }
        Set<String> policies = new LinkedHashSet<>();
        for (AnnotatedMethod method : added) {
            for (Use use : usesOf(method)) {
                declareDefaultKey(settings, withDefaultKey, method, use.policy());
                policies.add(use.policy());
            }
        }
        return policies;
    }

    /** Declares the known annotations on refreshed settings, and then runs {@code switchOver} under the same lock. */
    public synchronized void redeclare(RateLimitSettings later, Runnable switchOver) {
        uses.forEach((method, old) -> {
            try {
                for (int i = 0; i < old.size(); i++) {
                    Use use = old.get(i);
                    Use again = declare(later, method, method.annotations().get(i), use.policy());
                    require(
                            fixedPart(settings, use).equals(fixedPart(later, again)),
                            "",
                            "Its cost or key expression would change, and those are fixed while the application runs.",
                            "Restart the application.");
                }
            } catch (InvalidSettingException e) {
                throw method.mistake(e);
            }
        });
        Map<String, AnnotatedMethod> defaulted = new HashMap<>();
        uses.forEach((method, old) -> old.forEach(use -> declareDefaultKey(later, defaulted, method, use.policy())));
        switchOver.run();
        withDefaultKey = defaulted;
    }

    /**
     * Returns the part of an annotation that a refresh cannot change, because its {@link MethodLimit} has stored it.
     */
    private static Use fixedPart(RateLimitSettings settings, Use use) {
        boolean byExpression =
                use.key().stream().anyMatch(KeyPart::isExpression) && !settings.configures(use.policy(), "key");
        return new Use(
                use.policy(),
                byExpression ? use.key() : List.of(),
                settings.configures(use.policy(), "cost") ? "" : use.cost());
    }

    private String policyOf(AnnotatedMethod method, RateLimited annotation) {
        String policy = settings.resolve(annotation.policy());
        require(
                !policy.isEmpty() || annotation.value().length > 0 || annotation.concurrency() != -1,
                "",
                "It has no rate, concurrency or policy.",
                "Write it like @RateLimited(\"10/minute\"), or name a policy.");
        return policy.isEmpty() ? newName(method) : policy;
    }

    private static Use declare(
            RateLimitSettings settings, AnnotatedMethod method, RateLimited annotation, String policy) {
        settings.mention(policy);
        List<String> key = Arrays.stream(annotation.key())
                .flatMap(text -> Lists.split("key", settings.resolve(text)).stream())
                .toList();
        Map<String, List<String>> attributes = Map.of(
                "limit", List.of(annotation.value()),
                "key", key,
                "algorithm", listUnlessUnset("", annotation.algorithm()),
                "burst", listUnlessUnset("-1", String.valueOf(annotation.burst())),
                "max-wait", listUnlessUnset("", annotation.maxWait()),
                "concurrency", listUnlessUnset("-1", String.valueOf(annotation.concurrency())));
        for (Map.Entry<String, List<String>> attribute : attributes.entrySet()) {
            if (!attribute.getValue().isEmpty()) {
                settings.declare(policy, attribute.getKey(), attribute.getValue(), method.where());
            }
        }
        return new Use(
                policy,
                key,
                annotation.cost().isEmpty()
                        ? EntryPoints.defaultCost(method.method())
                        : settings.resolve(annotation.cost()));
    }

    private static List<String> listUnlessUnset(String unset, String value) {
        return value.equals(unset) ? List.of() : List.of(value);
    }

    private String newName(AnnotatedMethod method) {
        String base = Names.dashed("-" + ClassUtils.getShortName(method.owner()).replaceFirst(".*\\.(?=\\D)", "") + "-"
                + method.method().getName());
        String name = base.isEmpty() ? "method" : base;
        for (int n = 2; settings.hasPolicy(name); n++) {
            name = base + "-" + n;
        }
        return name;
    }

    /** One allowance needs one key. A policy with paths has HTTP's default, wherever else it is used. */
    private static void declareDefaultKey(
            RateLimitSettings settings,
            Map<String, AnnotatedMethod> withDefaultKey,
            AnnotatedMethod method,
            String policy) {
        String key = method.entryPoint().defaultKey;
        AnnotatedMethod first = withDefaultKey.get(policy);
        if (first == null && !settings.sets(policy, "key") && !settings.sets(policy, "paths")) {
            withDefaultKey.put(policy, method);
            settings.declare(policy, "key", List.of(key), method.where());
        } else if (first != null && !first.entryPoint().defaultKey.equals(key)) {
            throw ConfigurationMistake.inAnnotation(
                    method.where(),
                    "The policy '" + policy + "' has no key. This method's default is '" + key + "', but that of "
                            + first.where() + " is '" + first.entryPoint().defaultKey + "'.",
                    "Say who is counted, in rate-limit.policies." + policy + ".key or in one annotation's key.");
        }
    }

    synchronized List<Use> usesOf(AnnotatedMethod method) {
        return requireNonNull(uses.get(method));
    }

    synchronized Set<AnnotatedMethod> declared() {
        return Set.copyOf(uses.keySet());
    }

    /** Returns the names of the policies that GraphQL's methods use. */
    public synchronized List<String> policiesOfFields() {
        return uses.entrySet().stream()
                .filter(each -> each.getKey().entryPoint() == EntryPoint.GRAPHQL)
                .flatMap(each -> each.getValue().stream().map(Use::policy))
                .distinct()
                .toList();
    }

    synchronized boolean isUsed(String policy) {
        return uses.values().stream()
                .flatMap(List::stream)
                .anyMatch(use -> use.policy().equals(policy));
    }
}
