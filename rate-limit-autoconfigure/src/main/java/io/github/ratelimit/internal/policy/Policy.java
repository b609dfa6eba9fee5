package io.github.ratelimit.internal.policy;

import static io.github.ratelimit.internal.policy.InvalidSettingException.require;
import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One policy, parsed and checked: whom it counts, where, and on what {@link EffectiveLimits}. Immutable. */
public final class Policy {

    /** So many refusals shut a key out for {@code duration}. */
    public record Ban(Rate after, long duration) {}

    private static final Set<String> HTTP_METHODS = Set.of(
            "GET",
            "HEAD",
            "POST",
            "PUT",
            "PATCH",
            "DELETE",
            "OPTIONS",
            "TRACE",
            "QUERY",
            "PROPFIND",
            "PROPPATCH",
            "MKCOL",
            "COPY",
            "MOVE",
            "LOCK",
            "UNLOCK",
            "REPORT",
            "SEARCH");

    private final String name;
    private final PolicySettings settings;
    private final boolean enabled;
    private final boolean shadow;
    private final Set<String> methods;
    private final KeySpec key;
    private final long cost;
    private final @Nullable CountedOutcomes count;
    private final boolean countsOnlyFailures;
    private final @Nullable Ban ban;
    private final LimitsParser parser;

    /** Parses the settings, or throws {@link InvalidSettingException}. */
    public Policy(String name, PolicySettings settings, Mode defaultMode) {
        this.name = name;
        this.settings = settings;
        this.enabled = requireNonNullElse(settings.enabled(), true);
        this.shadow = requireNonNullElse(settings.mode(), defaultMode) == Mode.SHADOW;
        this.methods = parseMethods(settings.methods());
        this.key = settings.key() == null ? KeySpec.IP : KeySpec.parse(settings.key());
        this.cost = requireNonNullElse(settings.cost(), 1L);
        this.count = CountedOutcomes.parse(settings.count());
        this.countsOnlyFailures = count != null && count.onlyFailures();
        this.ban = parseBan(settings.ban());
        this.parser = new LimitsParser(name, settings, cost);
        require(cost >= 0 && cost <= Rate.MAX_COUNT, "cost", "It is out of range.", "Use 0 to 10^12.");
        OverloadSettings.checkTargetLatency(settings.targetLatency());
        checkOverrides();
        checkContradictions();
    }

    private static Set<String> parseMethods(@Nullable List<String> items) {
        if (items != null && items.size() == 1 && items.get(0).matches("(?i)\\*|all|any")) {
            return Set.of();
        }
        Set<String> methods = new HashSet<>(InvalidSettingException.parseEach("methods", items, item -> {
            String method = item.toUpperCase(Locale.ROOT);
            require(
                    HTTP_METHODS.contains(method),
                    "",
                    "'" + item + "' is not an HTTP method.",
                    Names.suggest(item, HTTP_METHODS) + "Leave 'methods' out to cover all of them.");
            return method;
        }));
        if (methods.contains("GET")) {
            methods.add("HEAD");
        }
        return Set.copyOf(methods);
    }

    private static @Nullable Ban parseBan(PolicySettings.Ban ban) {
        String after = ban.after();
        Duration duration = ban.duration();
        if (after == null && duration == null) {
            return null;
        }
        if (after == null || duration == null) {
            throw new InvalidSettingException(
                    after == null ? "ban.duration" : "ban.after",
                    "A ban needs both 'after' and 'duration'.",
                    "Write it like 'ban: { after: 20/minute, duration: 15m }'.");
        }
        Rate refusals = InvalidSettingException.parseEach("ban.after", List.of(after), Rate::parse)
                .get(0);
        require(refusals.count() > 0, "ban.after", "The count is zero.", "Use 1 or more.");
        require(Micros.of(duration) > 0, "ban.duration", "It is not positive.", "Write it like 15m.");
        return new Ban(refusals, Micros.of(duration));
    }

    /** Parses every plan and region, alone and together, so that no mistake waits for its first caller. */
    private void checkOverrides() {
        effectiveLimits(null, null);
        for (String region : regions()) {
            checkLimits("regions." + region, null, region);
        }
        for (String plan : plans()) {
            require(
                    !Set.of(EffectiveLimits.DEFAULT, EffectiveLimits.UNLIMITED, EffectiveLimits.BLOCKED)
                            .contains(plan),
                    "plans." + plan,
                    "The plan '" + plan + "' is built in.",
                    "Choose another name.");
            checkLimits("plans." + plan, plan, null);
            regions().forEach(region -> checkLimits("plans." + plan, plan, region));
        }
    }

    private void checkLimits(String section, @Nullable String plan, @Nullable String region) {
        try {
            effectiveLimits(plan, region);
        } catch (InvalidSettingException e) {
            throw e.under(section);
        }
    }

    private void checkContradictions() {
        boolean hasRate = sets(PlanSettings::limit);
        String addRate = "Add a 'limit', or remove this setting.";
        require(hasRate || settings.algorithm() == null, "algorithm", "There is no rate for it to count.", addRate);
        require(hasRate || !sets(PlanSettings::burst), "burst", "There is no rate to refill it.", addRate);
        require(
                hasRate || !sets(PlanSettings::maxWait),
                "max-wait",
                "Requests wait only for a rate, and there is none.",
                addRate);
        if (paths().isEmpty()) {
            String addPaths = "Add 'paths', such as /api/**.";
            require(settings.exclude() == null, "exclude", "Without 'paths' it has no effect.", addPaths);
            require(
                    !hasPriority(),
                    "priority",
                    "A request is shed before its annotation is known, so without 'paths' it has no effect.",
                    addPaths);
            require(settings.methods() == null, "methods", "Without 'paths' it has no effect.", addPaths);
        }
        require(
                settings.stage() != FilterStage.BEFORE_AUTH || !key.has(KeyPart.Source.USER, KeyPart.Source.CLAIM),
                "stage",
                "Before authentication there is no user or claim to count.",
                "Remove 'stage', or count by another key.");
        require(
                settings.stage() != FilterStage.AFTER_AUTH || paths().isEmpty() || !countsFailedLogins(),
                "stage",
                "Logins that Spring Security rejects never reach a policy behind it.",
                "Remove 'stage', or write 'count: 401' for a login that a controller checks.");
        require(
                settings.stage() != null
                        || paths().isEmpty()
                        || !countsFailedLogins()
                        || !key.has(KeyPart.Source.USER, KeyPart.Source.CLAIM),
                "key",
                "A failed login has no user or claim to count.",
                "Count the name that was tried, such as 'param:username'.");
        require(
                ban == null || !key.isShared(),
                "ban.after",
                "With a key that everyone shares, one caller could get everyone banned.",
                "Remove 'ban', or count by a key of the caller's own.");
    }

    private boolean sets(Function<PlanSettings, @Nullable Object> field) {
        return settings.overrides().anyMatch(fields -> field.apply(fields) != null);
    }

    /** Returns the limits for a plan and a region. Those that this policy does not know change nothing. */
    public EffectiveLimits effectiveLimits(@Nullable String plan, @Nullable String region) {
        return effectiveLimits(plan, region, null);
    }

    /** Returns the limits for a client with limits of its own, which beat its plan's. */
    public EffectiveLimits effectiveLimits(@Nullable String plan, @Nullable String region, @Nullable PlanSettings own) {
        if (EffectiveLimits.BLOCKED.equals(plan)) {
            return new EffectiveLimits(
                    EffectiveLimits.BLOCKED,
                    List.of(Limit.ofRate(name, Algorithm.FIXED_WINDOW, new Rate(0, Micros.SECOND), 0, 0, 1)),
                    0,
                    null);
        }
        if (EffectiveLimits.UNLIMITED.equals(plan) && liftable()) {
            return new EffectiveLimits(EffectiveLimits.UNLIMITED, List.of(), 0, settings.priority());
        }
        PlanSettings ofPlan = plan == null ? null : settings.plans().get(plan);
        PlanSettings ofRegion = region == null ? null : settings.regions().get(region);
        return parser.parse(
                plan == null || ofPlan == null ? EffectiveLimits.DEFAULT : plan,
                settings.defaults().overriddenBy(ofRegion).overriddenBy(ofPlan).overriddenBy(own));
    }

    /** Checks that a call of this cost can pass under the default limits and under every plan and region. */
    public void checkFits(long cost) {
        LimitsParser withCost = new LimitsParser(name, settings, cost);
        settings.overrides()
                .forEach(fields -> withCost.parse(
                        EffectiveLimits.DEFAULT, settings.defaults().overriddenBy(fields)));
    }

    /** Returns whether the {@code unlimited} plan lifts this policy. */
    public boolean liftable() {
        return !key.isGlobal() && !countsOnlyFailures;
    }

    /** Returns whether the policy has any effect. */
    public boolean limitsAnything() {
        return countsAnything() || guardsEndpoints() || hasPriority();
    }

    /** Returns whether the policy has a gate or a circuit breaker of its own. */
    public boolean guardsEndpoints() {
        return settings.targetLatency() != null || settings.circuitBreaker().isOn();
    }

    public boolean hasMaxWait() {
        return sets(PlanSettings::maxWait);
    }

    public boolean hasPriority() {
        return sets(PlanSettings::priority);
    }

    public boolean hasCritical() {
        return enabled && settings.hasCritical();
    }

    /** Returns whether the policy has a rate, quota or concurrency for anyone. */
    public boolean countsAnything() {
        return hasRateOrQuota() || sets(PlanSettings::concurrency);
    }

    public boolean hasRateOrQuota() {
        return sets(PlanSettings::limit) || sets(PlanSettings::quota);
    }

    public boolean hasQuota() {
        return settings.overrides()
                .anyMatch(fields -> fields.quota() != null
                        && !Rate.isUnlimited(fields.quota().get(0)));
    }

    public boolean countsFailedLogins() {
        return count != null && count.failedLogins();
    }

    public boolean coversMethod(String method) {
        return methods.isEmpty() || methods.contains(method);
    }

    public String name() {
        return name;
    }

    public PolicySettings settings() {
        return settings;
    }

    public boolean enabled() {
        return enabled;
    }

    public boolean shadow() {
        return shadow;
    }

    public List<String> paths() {
        return requireNonNullElse(settings.paths(), List.of());
    }

    public List<String> exclude() {
        return requireNonNullElse(settings.exclude(), List.of());
    }

    public KeySpec key() {
        return key;
    }

    public long cost() {
        return cost;
    }

    /** Returns null where every outcome counts. */
    public @Nullable CountedOutcomes count() {
        return count;
    }

    public boolean countsOnlyFailures() {
        return countsOnlyFailures;
    }

    public @Nullable Ban ban() {
        return ban;
    }

    public OnStoreFailure onStoreFailure() {
        return requireNonNullElse(settings.onStoreFailure(), OnStoreFailure.SHARE);
    }

    /** Returns the names of the rates' and quotas' counters, under any plan and in any region. */
    public SortedSet<String> counters() {
        List<@Nullable String> anyPlan = new ArrayList<>(plans());
        List<@Nullable String> anyRegion = new ArrayList<>(regions());
        anyPlan.add(null);
        anyRegion.add(null);
        return anyPlan.stream()
                .flatMap(plan -> anyRegion.stream().map(region -> effectiveLimits(plan, region)))
                .flatMap(effective -> effective.limits().stream())
                .filter(limit -> !limit.countsPlaces())
                .map(Limit::counter)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    public Set<String> plans() {
        return settings.plans().keySet();
    }

    public Set<String> regions() {
        return settings.regions().keySet();
    }
}
