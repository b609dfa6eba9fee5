package io.github.ratelimit.internal.engine;

import io.github.ratelimit.internal.policy.EffectiveLimits;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.store.Allowance;
import io.github.ratelimit.internal.support.Meters;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.Role;

/** A policy's {@link EffectiveLimits} for one plan and region, made ready for reservations, with their meters. */
final class PlanAllowance extends Allowance {

    final Limiter limiter;
    final EffectiveLimits effective;

    /** Whether a call's outcome may give its permits back. */
    final boolean refundsByOutcome;

    final boolean holdsPlaces;
    final boolean hasQuota;

    /** False for a policy that only sets a priority or guards its endpoints. */
    final boolean usesStore;

    /** This allowance without its places: for calls from code, which have no end, and for a call that has its place. */
    final PlanAllowance forCode;

    /** This allowance for an API key that its client may have made up, as the plan came by user or by address. */
    final PlanAllowance forUnknownKey;

    private final Meters.@Nullable Count[] counters = new Meters.Count[RequestCounts.Result.values().length];

    PlanAllowance(Limiter limiter, String name, Role role, EffectiveLimits effective, boolean refundsByOutcome) {
        super(
                name,
                limitsToCount(name, effective, refundsByOutcome),
                limiter.policy().onStoreFailure(),
                limiter.policy().shadow() ? Role.SHADOW : role);
        this.limiter = limiter;
        this.effective = effective;
        this.refundsByOutcome = refundsByOutcome;
        this.holdsPlaces = limits().stream().anyMatch(Limit::countsPlaces);
        this.hasQuota = limits().stream().anyMatch(Limit::isQuota);
        this.usesStore = !limits().isEmpty() || limiter.policy().countsAnything();
        this.forCode = holdsPlaces
                ? new PlanAllowance(limiter, name, role, effective.only(limit -> !limit.countsPlaces()), false)
                : this;
        this.forUnknownKey = limits().stream().anyMatch(Limit::assured)
                ? new PlanAllowance(limiter, name, role, effective.withoutAssurance(), refundsByOutcome)
                : this;
    }

    private static List<Limit> limitsToCount(String name, EffectiveLimits effective, boolean refundsByOutcome) {
        List<Limit> limits = new ArrayList<>(effective.limits());
        if (refundsByOutcome && !limits.isEmpty() && limits.stream().noneMatch(Limit::countsPlaces)) {
            // The number of calls in flight tells permits that may yet come back from those that are spent.
            limits.add(Limit.ofConcurrency(name, 1).unenforced());
        }
        return limits;
    }

    /** Returns a meter, which is made on first use. Two threads may both look it up, and get the same one. */
    @SuppressWarnings("EnumOrdinal") // An index within this class only.
    Meters.Count counter(RequestCounts.Result result) {
        Meters.Count counter = counters[result.ordinal()];
        if (counter == null) {
            counter = limiter.counts.of(effective.plan(), result);
            counters[result.ordinal()] = counter;
        }
        return counter;
    }
}
