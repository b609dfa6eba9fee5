package io.github.ratelimit.internal.checks;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.config.RateLimitProperties;
import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.http.HealthProbes;
import io.github.ratelimit.internal.http.PathOverlap;
import io.github.ratelimit.internal.policy.Policy;
import io.github.ratelimit.internal.setup.SettingsCheck;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.springframework.core.env.Environment;

/** Warns of proxy headers without a trusted proxy, and of exclusions that cancel a path or lie outside all paths. */
final class IneffectiveWebSettings implements SettingsCheck {

    private final Environment environment;
    private final BooleanSupplier serverMayTrustProxies;
    private final Notices notices;

    IneffectiveWebSettings(Environment environment, BooleanSupplier serverMayTrustProxies, Notices notices) {
        this.environment = environment;
        this.serverMayTrustProxies = serverMayTrustProxies;
        this.notices = notices;
    }

    @Override
    public void report(RateLimitSettings settings, List<Policy> policies) {
        RateLimitProperties properties = settings.properties();
        for (String header : List.of("client-ip-header", "region-header")) {
            if (settings.configures(header)
                    && properties.trustedProxies() == null
                    && !serverMayTrustProxies.getAsBoolean()) {
                notices.warn("rate-limit." + header + " has no effect: only a trusted proxy's headers are believed."
                        + " List your proxy in rate-limit.trusted-proxies.");
            }
        }
        List<String> excluded = requireNonNullElse(properties.exclude(), List.of());
        List<String> probes = HealthProbes.paths(environment);
        for (Policy policy : policies) {
            if (policy.enabled()) {
                List<String> exemptions = new ArrayList<>(excluded);
                exemptions.addAll(policy.exclude());
                if (!policy.countsOnlyFailures()) {
                    exemptions.addAll(probes);
                }
                reportExemptPaths(policy, exemptions);
                reportStrayExclusions(policy);
            }
        }
    }

    private void reportExemptPaths(Policy policy, List<String> exemptions) {
        for (String path : policy.paths()) {
            for (String exempt : exemptions) {
                if (PathOverlap.covers(exempt, path)) {
                    notices.warn("The policy '" + policy.name() + "' limits nothing at " + path + ", as " + exempt
                            + " is exempt.");
                    break;
                }
            }
        }
    }

    private void reportStrayExclusions(Policy policy) {
        for (String exclude : policy.exclude()) {
            if (policy.paths().stream().noneMatch(path -> PathOverlap.exists(path, exclude))) {
                notices.warn("The policy '" + policy.name() + "' excludes " + exclude + ", which is outside its paths."
                        + " Write it from the application's root, as the paths are.");
            }
        }
    }
}
