package io.github.ratelimit.internal.setup;

import static io.github.ratelimit.internal.policy.InvalidSettingException.require;

import io.github.ratelimit.Client;
import io.github.ratelimit.ClientResolver;
import io.github.ratelimit.internal.config.RateLimitProperties;
import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.engine.Limiter;
import io.github.ratelimit.internal.http.PathPatterns;
import io.github.ratelimit.internal.policy.EffectiveLimits;
import io.github.ratelimit.internal.policy.FilterStage;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.Names;
import io.github.ratelimit.internal.policy.Policy;
import io.github.ratelimit.internal.policy.Roster;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;

/** Puts policies in force, after checking each against the rest of the settings and against the application. */
public final class PolicyInstaller {

    private static final System.Logger LOG = System.getLogger(PolicyInstaller.class.getName());
    private static final boolean HAS_SPRING_WEB = ClassUtils.isPresent(
            "org.springframework.web.util.pattern.PathPattern", PolicyInstaller.class.getClassLoader());
    private static final Set<String> BUILT_IN_PLANS =
            Set.of(EffectiveLimits.DEFAULT, EffectiveLimits.UNLIMITED, EffectiveLimits.BLOCKED);
    private static final int MAX_WARNINGS = 100;
    private static final int MAX_LISTED = 20;

    private final RateLimitSettings settings;
    private final ApplicationContext context;
    private final boolean keepsQuotas;
    private final boolean hasClientResolver;
    private final Set<String> plans = ConcurrentHashMap.newKeySet();
    private final Set<String> warnings = ConcurrentHashMap.newKeySet();
    private volatile Roster roster;

    public PolicyInstaller(RateLimitSettings settings, ApplicationContext context) {
        this.settings = settings;
        this.context = context;
        this.roster = settings.roster();
        this.keepsQuotas = SharedStores.chosen(context.getEnvironment()) != RateLimitProperties.StoreType.LOCAL
                || settings.properties().local().quotaFile() != null;
        this.hasClientResolver = context.getBeanNamesForType(ClientResolver.class, true, false).length > 0;
    }

    public boolean hasClientResolver() {
        return hasClientResolver;
    }

    public Roster roster() {
        return roster;
    }

    public void installAll(Engine engine) {
        for (String name : settings.policyNames()) {
            install(engine, name);
        }
    }

    public void install(Engine engine, String name) {
        Policy policy = settings.policy(name);
        settings.verify("policies." + name, () -> check(policy));
        plans.addAll(policy.plans());
        settings.publish(name, engine::define);
    }

    /** Switches to the clients and plans of refreshed settings. */
    public void adopt(Roster next, List<Policy> policies) {
        roster = next;
        plans.addAll(plansOf(policies));
        plans.retainAll(plansOf(policies));
    }

    private static Set<String> plansOf(List<Policy> policies) {
        return policies.stream().flatMap(policy -> policy.plans().stream()).collect(Collectors.toSet());
    }

    public void check(Policy policy) {
        check(policy, roster);
    }

    public void check(Policy policy, Roster configured) {
        configured.regions().check(policy);
        if (HAS_SPRING_WEB) {
            PathPatterns.check(policy);
        }
        require(
                !policy.enabled() || !policy.hasQuota() || keepsQuotas,
                "quota",
                "A quota needs somewhere to survive a restart.",
                "Set rate-limit.local.quota-file to a file such as data/quotas, or to 'none' to lose quotas at each restart. With rate-limit.store: redis or jdbc they live in that store.");
        require(
                !policy.settings().circuitBreaker().isOn()
                        || ClassUtils.isPresent(
                                "io.github.resilience4j.circuitbreaker.CircuitBreaker", context.getClassLoader()),
                "circuit-breaker",
                "A circuit breaker needs Resilience4j, which is not on the class path.",
                "Add the dependency io.github.resilience4j:resilience4j-circuitbreaker, version 2.3.0 or later.");
        for (KeyPart part : policy.key().parts()) {
            if (part.source() == KeyPart.Source.BEAN) {
                List<String> resolvers = Twins.KEY_RESOLVER.beans(context);
                require(
                        resolvers.contains(part.name()),
                        "key",
                        "There is no KeyResolver bean named '" + part.name() + "'.",
                        Names.suggestOr(
                                part.name(), resolvers, "Declare such a bean. " + Twins.KEY_RESOLVER.advice(context)));
            }
        }
    }

    /** Checks all policies together, or throws {@link io.github.ratelimit.internal.config.ConfigurationMistake}. */
    public void verify(RateLimitSettings source, Roster configured, List<Policy> policies) {
        source.verify("", () -> configured.directory().checkPlans(plansOf(policies)));
        for (Policy policy : policies) {
            source.verify(
                    "policies." + policy.name(),
                    () -> require(
                            policy.limitsAnything() || !policy.enabled(),
                            "",
                            "The policy '" + policy.name() + "' limits nothing.",
                            "Give it a limit, such as 'limit: 100/minute', a quota or a concurrency."));
        }
        for (SettingsCheck check : checks()) {
            check.verify(source, policies);
        }
    }

    /** Logs the settings that are without effect. */
    public void report(Engine engine) {
        for (SettingsCheck check : checks()) {
            check.report(settings, policiesOf(engine));
        }
    }

    private Collection<SettingsCheck> checks() {
        return context.getBeansOfType(SettingsCheck.class).values();
    }

    private static List<Policy> policiesOf(Engine engine) {
        return engine.limiters().values().stream().map(Limiter::policy).toList();
    }

    /** Runs the start-up checks. They wait until every annotation is known, because one may give a policy its limit. */
    public void checkComplete(Engine engine, Predicate<String> usedByAnnotation) {
        verify(settings, roster, policiesOf(engine));
        // Listing the policies reveals settings in the wrong section, such as under 'spring:'.
        LOG.log(
                System.Logger.Level.INFO,
                engine.limiters().isEmpty()
                        ? "There is nothing under rate-limit.policies and no @RateLimited, so nothing is limited."
                        : "Rate limit policies: "
                                + engine.limiters().values().stream()
                                        .limit(MAX_LISTED)
                                        .map(PolicyInstaller::describe)
                                        .collect(Collectors.joining(", "))
                                + (engine.limiters().size() > MAX_LISTED
                                        ? " and " + (engine.limiters().size() - MAX_LISTED) + " more."
                                        : "."));
        for (Policy policy : policiesOf(engine)) {
            if (policy.enabled()
                    && policy.paths().isEmpty()
                    && !usedByAnnotation.test(policy.name())
                    && checks().stream().noneMatch(check -> check.uses(policy.name()))) {
                LOG.log(
                        System.Logger.Level.INFO,
                        "No path or annotation uses the policy '" + policy.name()
                                + "', so it limits only calls from code.");
            }
        }
        report(engine);
    }

    private static String describe(Limiter limiter) {
        Policy policy = limiter.policy();
        boolean afterAuth = !policy.paths().isEmpty() && limiter.stage() == FilterStage.AFTER_AUTH;
        return policy.name()
                + (!policy.enabled() ? " (off)" : policy.shadow() ? " (shadow)" : afterAuth ? " (after-auth)" : "");
    }

    /** Warns once of each mistake in a client from the {@link ClientResolver}, which start-up could not check. */
    public void checkResolved(Client client) {
        if (client.plan() != null && !plans.contains(client.plan()) && !BUILT_IN_PLANS.contains(client.plan())) {
            warnOnce("the plan '" + Names.dashed(client.plan())
                    + "', which no policy has, so the default limits apply.");
        }
        Stream.concat(client.limits().keySet().stream(), client.quotas().keySet().stream())
                .filter(policy -> !settings.policyNames().contains(policy))
                .forEach(policy ->
                        warnOnce("limits for the policy '" + Names.dashed(policy) + "', which does not exist."));
        if (!client.quotas().isEmpty() && !keepsQuotas) {
            warnOnce("a quota, which a restart will lose. Set rate-limit.local.quota-file.");
        }
    }

    private void warnOnce(String what) {
        if (warnings.size() < MAX_WARNINGS && warnings.add(what)) {
            LOG.log(System.Logger.Level.WARNING, "The ClientResolver gave a client " + what);
        }
    }
}
