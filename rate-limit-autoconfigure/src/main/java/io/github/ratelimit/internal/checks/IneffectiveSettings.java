package io.github.ratelimit.internal.checks;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.config.RateLimitProperties;
import io.github.ratelimit.internal.config.RateLimitProperties.StoreType;
import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.policy.ClientSettings;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.Policy;
import io.github.ratelimit.internal.policy.PolicySettings;
import io.github.ratelimit.internal.security.Users;
import io.github.ratelimit.internal.setup.SettingsCheck;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Warns of valid settings that have no effect without another setting. They do not stop start-up, because a profile may
 * supply the missing one.
 */
final class IneffectiveSettings implements SettingsCheck {

    private static final List<String> REDIS_SETTINGS = List.of("redis.namespace", "redis.secret", "redis.timeout");
    private static final List<String> JDBC_SETTINGS =
            List.of("jdbc.namespace", "jdbc.secret", "jdbc.timeout", "jdbc.initialize-schema");

    private final boolean hasClientResolver;
    private final boolean hasMarkedDataSource;
    private final Notices notices;

    IneffectiveSettings(boolean hasClientResolver, boolean hasMarkedDataSource, Notices notices) {
        this.hasMarkedDataSource = hasMarkedDataSource;
        this.hasClientResolver = hasClientResolver;
        this.notices = notices;
    }

    @Override
    public void report(RateLimitSettings settings, List<Policy> policies) {
        settings.strayNames().forEach(notices::warn);
        List<Policy> enabled = policies.stream().filter(Policy::enabled).toList();
        reportStore(settings, enabled);
        reportRegions(settings.properties(), policies);
        reportPriorities(settings.properties(), enabled);
        if (!hasClientResolver) {
            reportClients(settings, enabled);
            enabled.forEach(this::reportWithoutRateOrQuota);
        }
        for (Policy policy : enabled) {
            if (policy.paths().isEmpty() && policy.settings().stage() != null) {
                warnNoEffect(name(policy, "stage"), "a policy without 'paths' runs where its annotation or call is");
            }
            if (policy.key().has(KeyPart.Source.CLAIM) && !Users.canHaveClaims()) {
                warnNoEffect(
                        name(policy, "key"),
                        "claims need Spring Security's OAuth 2.0 support, so every caller is counted by address");
            }
        }
    }

    /**
     * Warns of the settings of a shared store that is not chosen. An explicit 'store: local' shows that they are meant for another
     * profile.
     */
    private void reportStore(RateLimitSettings settings, List<Policy> policies) {
        StoreType store = settings.properties().store();
        if (store == StoreType.LOCAL) {
            return;
        }
        String reason = store == null ? "counts are kept in this process" : "rate-limit.store is " + store.word();
        String orLocal = store == null ? ", or to local if this is what you want" : " if you meant that store";
        if (store != StoreType.REDIS) {
            reportIfSet(settings, REDIS_SETTINGS, reason + ". Set rate-limit.store to redis" + orLocal);
        }
        if (store != StoreType.JDBC) {
            reportIfSet(settings, JDBC_SETTINGS, reason + ". Set rate-limit.store to jdbc" + orLocal);
            if (hasMarkedDataSource) {
                notices.warn("@RateLimitDataSource has no effect: " + reason + ". Set rate-limit.store to jdbc"
                        + orLocal + ".");
            }
        }
        if (store == null) {
            reportIfSet(
                    settings,
                    policies.stream()
                            .map(policy -> name(policy, "on-store-failure"))
                            .toList(),
                    reason + ". Set rate-limit.store to redis or jdbc" + orLocal);
        }
    }

    private void reportIfSet(RateLimitSettings settings, List<String> properties, String reason) {
        List<String> set = properties.stream().filter(settings::configures).toList();
        if (!set.isEmpty()) {
            warnNoEffect(String.join(", rate-limit.", set), reason);
        }
    }

    private void reportRegions(RateLimitProperties properties, List<Policy> policies) {
        if (properties.regionHeader() != null && properties.regions().isEmpty()) {
            warnNoEffect("region-header", "there are no rate-limit.regions");
        }
        for (var entry : properties.regions().entrySet()) {
            String region = entry.getKey();
            List<String> countries = entry.getValue();
            if (policies.stream().noneMatch(policy -> policy.regions().contains(region))) {
                warnNoEffect("regions." + region, "no policy has limits for that region");
            } else if (countries.stream().anyMatch("UK"::equalsIgnoreCase)
                    && countries.stream().noneMatch("GB"::equalsIgnoreCase)) {
                notices.warn(
                        "rate-limit.regions." + region + " lists UK, but the United Kingdom's country code is GB.");
            }
        }
    }

    private void reportPriorities(RateLimitProperties properties, List<Policy> policies) {
        if (!properties.overload().guardsNode()
                && policies.stream().allMatch(policy -> policy.settings().targetLatency() == null)) {
            for (Policy policy : policies) {
                if (policy.hasPriority()) {
                    warnNoEffect(
                            name(policy, "priority"),
                            "nothing is shed. Set rate-limit.overload.max-concurrency or a 'target-latency'");
                }
            }
        }
    }

    private void reportClients(RateLimitSettings settings, List<Policy> policies) {
        var clients = settings.properties().clients().values();
        Set<String> plans = new HashSet<>();
        for (ClientSettings client : clients) {
            plans.add(requireNonNullElse(client.plan(), ""));
        }
        for (Policy policy : policies) {
            List<String> unused = new ArrayList<>(policy.plans());
            unused.removeAll(plans);
            if (!unused.isEmpty()) {
                warnNoEffect(
                        name(policy, "plans." + String.join(", ", unused)),
                        "no client under rate-limit.clients has such a plan, and there is no ClientResolver bean");
            }
            if (clients.isEmpty()
                    && policy.key().has(KeyPart.Source.CLIENT)
                    && !policy.paths().isEmpty()) {
                notices.warn("The policy '" + policy.name() + "' has 'key: client', but there are no"
                        + " rate-limit.clients and no ClientResolver bean, so it counts every caller by address.");
            }
        }
        if (settings.configures("client-cache")) {
            warnNoEffect("client-cache", "there is no ClientResolver bean");
        }
        if (settings.configures("api-key-header")
                && policies.stream().noneMatch(policy -> policy.key().usesApiKey())
                && clients.stream().map(ClientSettings::apiKeys).allMatch(keys -> keys == null)) {
            warnNoEffect("api-key-header", "no policy has 'key: api-key', and no client has 'api-keys'");
        }
    }

    /** Warns of the settings that act only on rates and quotas. */
    private void reportWithoutRateOrQuota(Policy policy) {
        PolicySettings written = policy.settings();
        if (!policy.hasRateOrQuota()) {
            String why = "the policy has no 'limit' or 'quota'";
            if (written.cost() != null) {
                warnNoEffect(name(policy, "cost"), why);
            }
            if (written.count() != null) {
                warnNoEffect(name(policy, "count"), why);
            }
            if (written.warnAt() != null) {
                warnNoEffect(name(policy, "warn-at"), why);
            }
            if (policy.ban() != null) {
                warnNoEffect(name(policy, "ban"), why);
            }
        }
    }

    private static String name(Policy policy, String property) {
        return "policies." + policy.name() + "." + property;
    }

    private void warnNoEffect(String property, String reason) {
        notices.warn("rate-limit." + property + " has no effect: " + reason + ".");
    }
}
