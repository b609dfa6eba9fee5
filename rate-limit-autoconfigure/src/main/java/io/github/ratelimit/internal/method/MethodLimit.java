package io.github.ratelimit.internal.method;

import static io.github.ratelimit.internal.policy.InvalidSettingException.require;
import static java.util.Objects.requireNonNull;

import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.engine.Limiter;
import io.github.ratelimit.internal.engine.PermitRequest;
import io.github.ratelimit.internal.policy.InvalidSettingException;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.KeySpec;
import io.github.ratelimit.internal.policy.KeyValues;
import io.github.ratelimit.internal.policy.Names;
import io.github.ratelimit.internal.policy.Policy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;

/** One annotation on one method, ready to make its {@link PermitRequest} from a call's arguments. */
final class MethodLimit {

    final String policy;

    /** The annotation's own key, where it has expressions; otherwise the policy's applies. */
    private final @Nullable KeySpec key;

    private final Map<KeyPart, ArgumentExpression> keyExpressions = new HashMap<>();
    private final @Nullable ArgumentExpression costExpression;
    private final @Nullable Long cost;

    /** Checks the annotation against its policy, or throws {@link InvalidSettingException}. */
    MethodLimit(
            AnnotatedMethod method,
            Declarations.Use use,
            Policy policy,
            RateLimitSettings settings,
            BeanFactory beans) {
        this.policy = use.policy();
        String section = "rate-limit.policies." + use.policy();
        if (!policy.limitsAnything()) {
            List<String> others = settings.policyNames().stream()
                    .filter(name -> !name.equals(use.policy()))
                    .toList();
            throw new InvalidSettingException(
                    "",
                    "There is no policy '" + use.policy() + "' with a limit.",
                    Names.suggestOr(use.policy(), others, "Set " + section + ".limit, or give the annotation a rate."));
        }
        boolean isPlainBean = method.entryPoint() == EntryPoint.BEAN;
        String ownPolicy = "Give this method a policy of its own, or remove that setting from " + section + ".";
        require(
                method.handler() || policy.count() == null,
                "",
                "Its policy has a 'count' of response statuses, and this method is no HTTP request handler.",
                isPlainBean
                        ? "Move the annotation to the controller, or use RateLimiter and settle(0) the calls that should not count."
                        : ownPolicy);

        require(
                method.handler() || !policy.guardsEndpoints(),
                "",
                "Its policy has a 'target-latency' or a 'circuit-breaker', and this method is no HTTP request handler.",
                isPlainBean
                        ? "Move the annotation to the controller, or remove it and give the policy 'paths'."
                        : ownPolicy);

        boolean byExpression = policy.key().has(KeyPart.Source.EXPRESSION);
        require(
                !byExpression || !use.key().isEmpty(),
                "",
                "Another method keys the policy '" + use.policy() + "' by an expression on its own arguments.",
                "Give this annotation a key too.");
        this.key = byExpression ? KeySpec.parse(use.key()) : null;
        for (KeyPart part : key == null ? List.<KeyPart>of() : key.parts()) {
            if (part.source() == KeyPart.Source.EXPRESSION) {
                keyExpressions.put(part, new ArgumentExpression(part.name(), method, beans));
            }
        }

        String ownCost = settings.configures(use.policy(), "cost") ? "" : use.cost();
        this.costExpression = KeyPart.isExpression(ownCost) ? new ArgumentExpression(ownCost, method, beans) : null;
        this.cost = ownCost.isEmpty() || costExpression != null ? null : fixedCost(ownCost, policy);
        require(
                policy.paths().isEmpty() || (!byExpression && (ownCost.isEmpty() || !method.handler())),
                "",
                "The policy '" + use.policy()
                        + "' has 'paths', so the filter charges it before this annotation's key or cost is known.",
                "Remove " + section + ".paths, or give the annotation a policy of its own.");
    }

    private static long fixedCost(String text, Policy policy) {
        String digits = text.replace("_", "");
        require(
                digits.matches("[0-9]{1,12}"),
                "",
                "The cost '" + text + "' is neither a whole number nor an expression.",
                "Write it like \"5\" or \"#ids.size()\".");
        long cost = Long.parseLong(digits);
        policy.checkFits(cost);
        return cost;
    }

    private long costUnder(Policy current) {
        return cost != null ? cost : current.cost();
    }

    OptionalLong knownCost(Policy current) {
        return costExpression == null ? OptionalLong.of(costUnder(current)) : OptionalLong.empty();
    }

    PermitRequest request(Limiter limiter, @Nullable Object[] arguments) {
        Policy current = limiter.policy();
        long fixed = costUnder(current);
        long permits = costExpression == null ? fixed : costExpression.cost(arguments, fixed);
        if (key == null) {
            return new PermitRequest(limiter, current.key(), KeyValues.OF_CALLER, permits);
        }
        return new PermitRequest(
                limiter,
                key,
                KeyValues.with(
                        KeyPart.Source.EXPRESSION,
                        part -> requireNonNull(keyExpressions.get(part)).text(arguments)),
                permits);
    }
}
