package io.github.ratelimit.internal.policy;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One policy as written under {@code rate-limit.policies}. Null means not set.
 *
 * @param enabled Whether the policy applies. Default: true.
 * @param paths Spring path patterns inside the context path. Without them the policy serves annotations and code.
 * @param exclude Path patterns that the policy leaves alone.
 * @param methods HTTP methods that the policy covers. GET covers HEAD. Default: all.
 * @param key Who is counted: ip, api-key, user, token, client, endpoint, global, claim:NAME, header:NAME, cookie:NAME,
 *     param:NAME, path:NAME or bean:NAME. A list is a combination. Default: ip.
 * @param limit One rate or several, such as 100/minute or 5/15m, or unlimited.
 * @param algorithm How rates are counted. Default: sliding-log, or token-bucket if burst is set.
 * @param burst Capacity of the token bucket. Default: the rate's count.
 * @param queue How many requests may wait in the leaky bucket. Default: 10.
 * @param maxWait How long a request may wait for a permit, 1 hour at most. Default: 0, or 10s for the leaky bucket.
 * @param quota Permits per calendar hour, day, week or month in UTC, such as 10000/month.
 * @param concurrency Requests in flight per key, or unlimited.
 * @param cost Permits that a request takes. Default: 1.
 * @param count Outcomes that keep their permit: statuses such as 401 or 2xx, or failed-login. Default: all.
 * @param mode Whether to enforce the policy or only watch it. Default: rate-limit.mode.
 * @param stage Whether to run before or after authentication. Default: before, unless the policy needs an identity.
 * @param warnAt Share of a limit from which a caller is near it. Default: 80%.
 * @param onStoreFailure What to do while a shared store does not answer: share, local, allow or deny. Default: share.
 * @param ban Shuts out a key that is refused too often.
 * @param plans Other limits for the clients on a plan.
 * @param regions Other limits for the callers in a region.
 * @param priority Who is shed first under overload: low, normal or critical. Default: normal.
 * @param targetLatency Latency to hold for this policy's requests, by adapting how many are in flight.
 * @param circuitBreaker Fails fast while this policy's endpoints keep failing. Needs resilience4j-circuitbreaker.
 */
public record PolicySettings(
        @Nullable Boolean enabled,
        @Nullable List<String> paths,
        @Nullable List<String> exclude,
        @Nullable List<String> methods,
        @Nullable List<String> key,
        @Nullable List<String> limit,
        @Nullable Algorithm algorithm,
        @Nullable Long burst,
        @Nullable Integer queue,
        @Nullable Duration maxWait,
        @Nullable List<String> quota,
        @Nullable String concurrency,
        @Nullable Long cost,
        @Nullable List<String> count,
        @Nullable Mode mode,
        @Nullable FilterStage stage,
        @Nullable String warnAt,
        @Nullable OnStoreFailure onStoreFailure,
        Ban ban,
        Map<String, PlanSettings> plans,
        Map<String, PlanSettings> regions,
        @Nullable Priority priority,
        @Nullable Duration targetLatency,
        BreakerSettings circuitBreaker) {

    /**
     * When a key is banned, and for how long.
     *
     * @param after Refusals that earn a ban, such as 20/minute.
     * @param duration How long the ban lasts.
     */
    public record Ban(@Nullable String after, @Nullable Duration duration) {}

    /** The binder passes null for a section that nobody wrote. */
    public PolicySettings {
        ban = requireNonNullElse(ban, new Ban(null, null));
        plans = requireNonNullElse(plans, Map.of());
        regions = requireNonNullElse(regions, Map.of());
        circuitBreaker = requireNonNullElse(circuitBreaker, new BreakerSettings(null, null, null));
    }

    /** Returns the fields that plans and regions can override. */
    public PlanSettings defaults() {
        return new PlanSettings(limit, burst, quota, concurrency, maxWait, priority);
    }

    /** Returns those fields as the policy, each plan and each region set them. */
    Stream<PlanSettings> overrides() {
        return Stream.of(List.of(defaults()), plans.values(), regions.values()).flatMap(Collection::stream);
    }

    public boolean hasCritical() {
        return overrides().anyMatch(fields -> fields.priority() == Priority.CRITICAL);
    }
}
