package io.github.ratelimit.internal.gateway;

import io.github.ratelimit.internal.config.ConfigurationMistake;
import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.policy.Names;
import io.github.ratelimit.internal.policy.Policy;
import io.github.ratelimit.internal.setup.SettingsCheck;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Stops start-up, or a refresh, if a route in the settings has a {@code RateLimit} filter that cannot work. */
record RouteFilterCheck(Supplier<Stream<Filter>> filters) implements SettingsCheck {

    /** A filter as it is written, with the place where it stands. */
    record Filter(String where, @Nullable String name, Map<String, String> arguments) {}

    private Stream<Filter> ours() {
        return filters.get().filter(filter -> "RateLimit".equalsIgnoreCase(filter.name()));
    }

    @Override
    public void verify(RateLimitSettings settings, List<Policy> policies) {
        List<String> names = policies.stream().map(Policy::name).toList();
        ours().forEach(filter -> {
            // The MVC flavour's own filter for Bucket4j has this name too, and takes a capacity and a period.
            if (filter.arguments().containsKey("capacity")) {
                return;
            }
            if (filter.arguments().size() != 1) {
                throw new ConfigurationMistake(
                        "The filter RateLimit of " + filter.where() + " must name one policy.",
                        "Write RateLimit=<policy>, and repeat the filter for each further policy.");
            }
            String policy = filter.arguments().values().iterator().next();
            if (!names.contains(policy)) {
                throw new ConfigurationMistake(
                        "The filter RateLimit of " + filter.where() + " names the policy '" + policy
                                + "', which does not exist.",
                        Names.suggestOr(policy, names, "Define it under rate-limit.policies."));
            }
        });
    }

    @Override
    public boolean uses(String policy) {
        return ours().anyMatch(filter -> filter.arguments().containsValue(policy));
    }

    @Override
    public void report(RateLimitSettings settings, List<Policy> policies) {}
}
