package io.github.ratelimit;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A named caller, as a {@link ClientResolver} returns it.
 *
 * <pre>{@code
 * Client.named("acme").withPlan("pro").withQuota("api", "5000000/month")
 * }</pre>
 *
 * @param name what {@code key: client} counts
 * @param plan a plan of the policies, {@code unlimited} or {@code blocked}; null for the default limits
 * @param limits the client's own rates by policy, which beat its plan's
 * @param quotas the client's own quotas by policy, which beat its plan's
 */
public record Client(
        String name, @Nullable String plan, Map<String, List<String>> limits, Map<String, List<String>> quotas) {

    public Client {
        requireNonNull(name, "name");
        plan = plan == null ? null : plan.strip().toLowerCase(Locale.ROOT);
        limits = Map.copyOf(limits);
        quotas = Map.copyOf(quotas);
    }

    /** Returns a client with the default limits. */
    public static Client named(String name) {
        return new Client(name, null, Map.of(), Map.of());
    }

    /** Returns this client on a plan. */
    public Client withPlan(@Nullable String plan) {
        return new Client(name, plan, limits, quotas);
    }

    /** Returns this client with rates of its own under a policy, such as {@code "5000/minute"}. */
    public Client withLimit(String policy, String... rates) {
        return new Client(name, plan, with(limits, policy, rates), quotas);
    }

    /** Returns this client with a quota of its own under a policy, such as {@code "5000000/month"}. */
    public Client withQuota(String policy, String... quota) {
        return new Client(name, plan, limits, with(quotas, policy, quota));
    }

    private static Map<String, List<String>> with(Map<String, List<String>> byPolicy, String policy, String[] values) {
        Map<String, List<String>> changed = new HashMap<>(byPolicy);
        changed.put(policy, List.of(values));
        return changed;
    }
}
