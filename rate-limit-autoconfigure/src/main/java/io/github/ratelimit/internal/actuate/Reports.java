package io.github.ratelimit.internal.actuate;

import static io.github.ratelimit.internal.adapter.BlockingWaiter.await;

import io.github.ratelimit.Usage;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.engine.Limiter;
import io.github.ratelimit.internal.engine.Subject;
import io.github.ratelimit.internal.policy.EffectiveLimits;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Names;
import io.github.ratelimit.internal.policy.Policy;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;

/** What the endpoint answers. Actuator leaves out fields that are null. */
final class Reports {

    private static final int MAX_REFUSED_SHOWN = 20;

    record Overview(boolean writable, Map<String, PolicyReport> policies) implements OperationResponseBody {}

    record PolicyReport(
            String mode,
            String stage,
            List<String> paths,
            @Nullable List<String> methods,
            List<String> key,
            List<LimitReport> limits,
            @Nullable Map<String, List<LimitReport>> plans,
            @Nullable Map<String, List<LimitReport>> regions,
            @Nullable Map<String, String> changes,
            Map<String, Long> requests,
            @Nullable List<RefusedReport> mostRefused)
            implements OperationResponseBody {}

    record LimitReport(
            String name,
            String description,
            @Nullable String algorithm,
            @Nullable Long burst) {}

    record RefusedReport(String kind, String key, @Nullable String client, String plan, long refusals, String last) {}

    record ClientReport(
            String kind,
            String key,
            @Nullable String client,
            String plan,
            @Nullable String blockedUntil,
            List<UsageReport> usage,
            @Nullable Boolean thisNodeOnly)
            implements OperationResponseBody {}

    record UsageReport(String name, long limit, long used, String resetsAt) {}

    record Problem(String error) implements OperationResponseBody {}

    private final Engine engine;
    private final LiveChanges changes;

    Reports(Engine engine, LiveChanges changes) {
        this.engine = engine;
        this.changes = changes;
    }

    Overview overview(boolean writable) {
        Map<String, PolicyReport> policies = new LinkedHashMap<>();
        engine.limiters().forEach((name, limiter) -> policies.put(name, policy(limiter, null)));
        return new Overview(writable, policies);
    }

    PolicyReport policy(Limiter limiter) {
        return policy(
                limiter,
                Subject.mostRefused(limiter).stream()
                        .limit(MAX_REFUSED_SHOWN)
                        .map(Reports::refused)
                        .toList());
    }

    private PolicyReport policy(Limiter limiter, @Nullable List<RefusedReport> mostRefused) {
        Policy policy = limiter.policy();
        Map<String, Long> requests = new LinkedHashMap<>();
        limiter.counts().totals().forEach((result, count) -> requests.put(Names.dashed(result.name()), count));
        return new PolicyReport(
                !policy.enabled() ? "off" : policy.shadow() ? "shadow" : "enforce",
                policy.paths().isEmpty()
                        ? "in-code"
                        : Names.dashed(limiter.stage().name()),
                policy.paths(),
                policy.settings().methods(),
                policy.key().parts().stream().map(KeyPart::kind).toList(),
                limits(policy.effectiveLimits(null, null)),
                limitsOfEach(policy.plans(), plan -> policy.effectiveLimits(plan, null)),
                limitsOfEach(policy.regions(), region -> policy.effectiveLimits(null, region)),
                unlessEmpty(changes.of(policy.name())),
                requests,
                mostRefused);
    }

    private static @Nullable Map<String, List<LimitReport>> limitsOfEach(
            Set<String> names, Function<String, EffectiveLimits> effective) {
        Map<String, List<LimitReport>> limits = new LinkedHashMap<>();
        names.forEach(name -> limits.put(name, limits(effective.apply(name))));
        return unlessEmpty(limits);
    }

    private static <V> @Nullable Map<String, V> unlessEmpty(Map<String, V> map) {
        return map.isEmpty() ? null : map;
    }

    private static List<LimitReport> limits(EffectiveLimits effective) {
        return effective.limits().stream()
                .map(limit -> new LimitReport(
                        limit.name(),
                        limit.description(),
                        limit.isRate() ? Names.dashed(limit.kind().name()) : null,
                        limit.kind() == Limit.Kind.TOKEN_BUCKET ? limit.capacity() : null))
                .toList();
    }

    private static RefusedReport refused(Subject.Refused refused) {
        Subject subject = refused.subject();
        return new RefusedReport(
                subject.key().kind(),
                subject.key().shown(),
                subject.client(),
                subject.plan(),
                refused.times(),
                text(refused.last()));
    }

    ClientReport client(Subject subject) {
        Stream<Usage> guesses = await(subject.guesses()).stream()
                .map(used -> new Usage(used.name() + "-rejected", used.limit(), used.used(), used.resetsAt()));
        return new ClientReport(
                subject.key().kind(),
                subject.key().shown(),
                subject.client(),
                subject.plan(),
                await(subject.blockedUntil()).map(Reports::text).orElse(null),
                Stream.concat(await(subject.usage()).stream(), guesses)
                        .map(usage ->
                                new UsageReport(usage.name(), usage.limit(), usage.used(), text(usage.resetsAt())))
                        .toList(),
                subject.isStoreUp() ? null : true);
    }

    private static String text(Instant time) {
        return time.truncatedTo(ChronoUnit.SECONDS).toString();
    }
}
