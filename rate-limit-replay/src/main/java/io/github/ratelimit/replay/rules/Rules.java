package io.github.ratelimit.replay.rules;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.config.RateLimitProperties;
import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.engine.Limiter;
import io.github.ratelimit.internal.http.ForwardingHeader;
import io.github.ratelimit.internal.http.HealthProbes;
import io.github.ratelimit.internal.http.PathPatterns;
import io.github.ratelimit.internal.http.PolicyRoutes;
import io.github.ratelimit.internal.http.RoutePattern;
import io.github.ratelimit.internal.http.TrustedProxies;
import io.github.ratelimit.internal.policy.Addresses;
import io.github.ratelimit.internal.policy.ClientDirectory;
import io.github.ratelimit.internal.policy.InvalidSettingException;
import io.github.ratelimit.internal.policy.Mode;
import io.github.ratelimit.internal.policy.Policy;
import io.github.ratelimit.internal.policy.Roster;
import io.github.ratelimit.internal.store.memory.MemoryStore;
import io.github.ratelimit.internal.support.Meters;
import io.github.ratelimit.replay.ReplayException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.AbstractEnvironment;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.util.StringUtils;
import org.springframework.web.util.pattern.PathPatternParser;

/** The application's settings as a replay uses them. Without a configuration they are the starter's defaults. */
public final class Rules {

    /** A log holds no credentials. */
    private static final int NO_PROOFS = 0;

    private final ConfigurableEnvironment environment;
    private final RateLimitSettings settings;
    private final RateLimitProperties properties;
    private final Roster roster;
    private final List<Policy> policies = new ArrayList<>();
    private final Map<String, String> leftOut = new LinkedHashMap<>();
    private final List<String> notes = new ArrayList<>();

    /** Reads the files, or throws {@link ConfigurationMistake} or {@link ReplayException}. */
    public Rules(List<Path> files, List<String> profiles) {
        this.environment = files.isEmpty() ? new AbstractEnvironment() {} : ConfigFiles.load(files, profiles);
        List<String> shadowed = enforceAll(environment);
        this.settings = new RateLimitSettings(environment);
        this.properties = settings.properties();
        this.roster = settings.roster();
        if (!files.isEmpty() && settings.policyNames().isEmpty()) {
            throw new ReplayException("The configuration has no rate-limit.policies."
                    + " If they belong to a profile, name it with --profile."
                    + settings.strayNames().stream().map(stray -> " " + stray).collect(Collectors.joining()));
        }
        LogCoverage coverage = new LogCoverage(properties.clients().values());
        settings.policyNames().forEach(name -> add(name, coverage, shadowed.contains(name)));
        Set<String> plans = properties.policies().values().stream()
                .flatMap(policy -> policy.plans().keySet().stream())
                .collect(Collectors.toSet());
        settings.verify("", () -> roster.directory().checkPlans(plans));
        addNotes(coverage);
    }

    /** A replay asks what enforcing would do. Returns the policies that the application only watches. */
    private static List<String> enforceAll(ConfigurableEnvironment environment) {
        RateLimitProperties written = new RateLimitSettings(environment).properties();
        List<String> shadowed = written.policies().entrySet().stream()
                .filter(policy -> requireNonNullElse(policy.getValue().mode(), written.mode()) == Mode.SHADOW)
                .map(Map.Entry::getKey)
                .toList();
        Map<String, Object> modes = new HashMap<>();
        shadowed.forEach(name -> modes.put("rate-limit.policies." + name + ".mode", "enforce"));
        environment.getPropertySources().addFirst(new MapPropertySource("modes", modes));
        return shadowed;
    }

    private void add(String name, LogCoverage coverage, boolean shadowed) {
        // Not parsed: an annotation may supply the rest of it.
        if (!settings.sets(name, "paths")) {
            leftOut.put(name, "it has no paths, so only annotations and code use it");
            return;
        }
        Policy policy = settings.policy(name);
        settings.verify("policies." + name, () -> {
            roster.regions().check(policy);
            PathPatterns.check(policy);
        });
        String obstacle = coverage.obstacle(policy);
        if (obstacle != null) {
            leftOut.put(name, obstacle);
            return;
        }
        policies.add(policy);
        if (shadowed) {
            notes.add("Policy '" + name + "' is in shadow mode, and is replayed as if enforced.");
        }
        coverage.caveats(policy).forEach(caveat -> notes.add("Policy '" + name + "' " + caveat));
    }

    private void addNotes(LogCoverage coverage) {
        notes.addAll(settings.strayNames());
        if (coverage.hasHiddenClients()) {
            notes.add("A log shows no API keys or roles, so clients that are known by those get the default limits.");
        }
        if (!properties.enabled()) {
            notes.add("rate-limit.enabled is false. The policies are replayed as if it were true.");
        }
        if (environment.containsProperty("spring.config.import")
                || environment.containsProperty("spring.config.import[0]")) {
            notes.add("spring.config.import is followed only to files that exist here.");
        }
    }

    /** Returns an engine with fresh counts in memory. It has no cap on keys, no quota file and no shared store. */
    public Engine newEngine(List<Policy> inForce, RateLimitClock clock, Meters meters) {
        Engine engine = new Engine(
                new MemoryStore(clock, Integer.MAX_VALUE, Integer.MAX_VALUE, null),
                clock,
                roster,
                null,
                new Engine.Bounds(requireNonNullElse(properties.maxWaiting(), Integer.MAX_VALUE), NO_PROOFS),
                meters,
                event -> {});
        inForce.forEach(engine::define);
        return engine;
    }

    public PolicyRoutes routes() {
        Map<String, Limiter> limiters =
                newEngine(policies, () -> 0, Meters.NONE).limiters();
        return settings.check(
                "",
                () -> new PolicyRoutes(
                        limiters,
                        properties.exclude(),
                        HealthProbes.paths(environment),
                        PathPatternParser.defaultInstance,
                        RoutePattern.Versions.NONE));
    }

    /** Returns the given proxies, or the application's if none are given. */
    public TrustedProxies trustedProxies(List<String> given) {
        if (given.isEmpty()) {
            return settings.check("", () -> new TrustedProxies(properties.trustedProxies(), roster.addresses()));
        }
        try {
            return new TrustedProxies(given.stream().map(String::strip).toList(), roster.addresses());
        } catch (InvalidSettingException e) {
            throw new ReplayException("Invalid --trusted-proxies: " + e.getMessage());
        }
    }

    public String forwardingHeader() {
        return ForwardingHeader.name(properties, environment);
    }

    public String contextPath() {
        String property = "server.servlet.context-path";
        try {
            String path = Binder.get(environment).bind(property, String.class).orElse("");
            return StringUtils.trimTrailingCharacter(settings.resolve(requireNonNull(path)), '/');
        } catch (InvalidSettingException e) {
            throw new ReplayException("Invalid " + property + ": " + e.getMessage());
        }
    }

    public Addresses addresses() {
        return roster.addresses();
    }

    public ClientDirectory directory() {
        return roster.directory();
    }

    /** Returns the policies that a log with the right fields can feed. */
    public List<Policy> policies() {
        return List.copyOf(policies);
    }

    /** Returns the other policies by name, each with the reason. */
    public Map<String, String> leftOut() {
        return Collections.unmodifiableMap(leftOut);
    }

    public List<String> notes() {
        return List.copyOf(notes);
    }
}
