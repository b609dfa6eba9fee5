package io.github.ratelimit.internal.ai;

import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.adapter.CallerSnapshot;
import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.adapter.LapsingCaller;
import io.github.ratelimit.internal.code.EngineRateLimiter;
import io.github.ratelimit.internal.code.UnlimitedRateLimiter;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.method.Origin;
import io.github.ratelimit.internal.method.Subscriptions;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.Policy;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.client.ChatClientRequest;
import org.springframework.ai.chat.client.ChatClientResponse;
import org.springframework.ai.chat.client.advisor.api.CallAdvisor;
import org.springframework.ai.chat.client.advisor.api.CallAdvisorChain;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisor;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisorChain;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.aop.framework.Advised;
import org.springframework.util.Assert;
import reactor.core.publisher.Flux;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * One policy's limit on a {@code ChatClient}. It finds the caller at the head of the advisor chain, where the thread is still the
 * caller's, and leaves the charging to {@link Rounds} at its end.
 */
public final class ChatLimit {

    private static final Object[] NO_ARGUMENTS = {};

    private final Engine engine;
    private final ActiveRequest.Finder requests;
    private final String policy;

    private ChatLimit(EngineRateLimiter limiter, String policy) {
        this.engine = limiter.engine();
        this.requests = limiter.requests();
        this.policy = policy;
        check(engine.limiter(policy).policy());
    }

    /** Returns null if rate limiting is turned off. */
    public static @Nullable ChatLimit of(RateLimiter limiter, String policy) {
        if (limiter instanceof EngineRateLimiter own) {
            return new ChatLimit(own, policy);
        }
        if (limiter instanceof Advised proxy && targetOf(proxy) instanceof RateLimiter target) {
            return of(target, policy);
        }
        Assert.isInstanceOf(
                UnlimitedRateLimiter.class,
                limiter,
                "RateLimitAdvisor needs the starter's own RateLimiter bean, as no other can find the caller");
        return null;
    }

    private static @Nullable Object targetOf(Advised proxy) {
        try {
            return proxy.getTargetSource().getTarget();
        } catch (Exception e) {
            throw new IllegalStateException("The RateLimiter behind a proxy cannot be had", e);
        }
    }

    private static void check(Policy policy) {
        String subject = "RateLimitAdvisor cannot use the policy '" + policy.name() + "': ";
        Assert.isTrue(
                policy.count() == null,
                subject + "its 'count' lists response statuses. Remove it; a call that the model turns down is free.");
        Assert.isTrue(
                !policy.guardsEndpoints(),
                subject + "'target-latency' and 'circuit-breaker' guard requests. Move them to a policy with 'paths'.");
        Assert.isTrue(
                !policy.key().has(KeyPart.Source.EXPRESSION),
                subject + "it counts by an expression on a method's arguments. Give the advisor a policy of its own.");
    }

    /** Goes on with the chain behind {@code advisor}, and charges {@code key}, or the caller if that is null. */
    public ChatClientResponse call(
            ChatClientRequest request,
            CallAdvisorChain chain,
            CallAdvisor advisor,
            @Nullable String key,
            ToLongFunction<Prompt> estimator) {
        ActiveRequest served = requests.find();
        Origin origin = Origin.ofThisThread(served, UnaryOperator.identity());
        Rounds.Payer payer =
                new Rounds.Payer(key, origin.callerOf(NO_ARGUMENTS), served, origin.caller() != Caller.NOBODY);
        return Chains.after(advisor, chain, new Rounds(engine, policy, payer, estimator))
                .nextCall(request);
    }

    /** As {@link #call}. A stream may outlive its request, so it keeps a copy of the caller. */
    public Flux<ChatClientResponse> stream(
            ChatClientRequest request,
            StreamAdvisorChain chain,
            StreamAdvisor advisor,
            @Nullable String key,
            ToLongFunction<Prompt> estimator) {
        ActiveRequest served = requests.find();
        Origin origin = Origin.ofThisThread(served, this::snapshotOf);
        Flux<ChatClientResponse> responses = Flux.deferContextual(context -> {
            ActiveRequest paidFor = context.getOrDefault(ActiveRequest.class, served);
            // The context's copy of a servlet request may lack this policy's key.
            ContextView known = served == null ? context : Context.empty();
            return Subscriptions.withCaller(origin, this::originHere, known, NO_ARGUMENTS, caller -> {
                Rounds rounds = new Rounds(engine, policy, new Rounds.Payer(key, caller, paidFor, false), estimator);
                return Chains.after(advisor, chain, rounds).nextStream(request);
            });
        });
        return Flux.deferContextual(context -> keepingCaller(responses, context));
    }

    /** The stream's tools are called for the caller that it began with, also when that request has ended. */
    private static <T> Flux<T> keepingCaller(Flux<T> stream, ContextView context) {
        return LapsingCaller.unlessLapsed(context.getOrDefault(CurrentCaller.CONTEXT_KEY, null))
                        instanceof LapsingCaller caller
                ? stream.contextWrite(Context.of(CurrentCaller.CONTEXT_KEY, LapsingCaller.lasting(caller)))
                : stream;
    }

    private Origin originHere() {
        return Origin.ofThisThread(requests.find(), this::snapshotOf);
    }

    private Caller snapshotOf(Caller caller) {
        return new CallerSnapshot(caller, engine.limiter(policy).policy().key().parts(), engine);
    }
}
