package io.github.ratelimit.ai;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.internal.ai.ChatLimit;
import io.github.ratelimit.internal.ai.Tokens;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.client.ChatClientRequest;
import org.springframework.ai.chat.client.ChatClientResponse;
import org.springframework.ai.chat.client.advisor.api.CallAdvisor;
import org.springframework.ai.chat.client.advisor.api.CallAdvisorChain;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisor;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisorChain;
import org.springframework.ai.chat.prompt.Prompt;
import reactor.core.publisher.Flux;

/**
 * Charges a {@code ChatClient}'s tokens to a policy. Before each call to the model it reserves an estimate, and afterwards it settles
 * the usage that the model reported.
 *
 * <pre>{@code
 * ChatClient chat = ChatClient.builder(model)
 *         .defaultAdvisors(RateLimitAdvisor.of(rateLimiter, "tokens"))
 *         .build();
 * }</pre>
 *
 * <p>It counts the current caller, by the policy's {@code key} and under that caller's plan. A call that is refused fails with
 * {@link io.github.ratelimit.RateLimitExceededException}. It is immutable and thread-safe.
 */
public final class RateLimitAdvisor implements CallAdvisor, StreamAdvisor {

    /**
     * The advisor parameter that names who is counted for one call, in place of the current caller:
     * {@code .advisors(call -> call.param(RateLimitAdvisor.KEY, userId))}. Its value is a key as {@link RateLimiter} takes it.
     */
    public static final String KEY = "rate_limit_key";

    /** Null while rate limiting is turned off. */
    private final @Nullable ChatLimit limit;

    private final Function<ChatClientRequest, @Nullable String> key;
    private final ToLongFunction<Prompt> estimate;

    private RateLimitAdvisor(
            @Nullable ChatLimit limit,
            Function<ChatClientRequest, @Nullable String> key,
            ToLongFunction<Prompt> estimate) {
        this.limit = limit;
        this.key = key;
        this.estimate = estimate;
    }

    /**
     * Returns an advisor that charges one permit of the policy for each token.
     *
     * @param limiter the starter's own bean
     * @throws IllegalArgumentException if there is no such policy, or it has a setting that applies only to HTTP requests
     */
    public static RateLimitAdvisor of(RateLimiter limiter, String policy) {
        return new RateLimitAdvisor(ChatLimit.of(limiter, policy), request -> null, Tokens::estimate);
    }

    /**
     * Returns a copy that asks a function who is counted, unless the call has the parameter {@link #KEY}. If it returns null, the current
     * caller is counted. It must not block.
     */
    public RateLimitAdvisor withKey(Function<ChatClientRequest, @Nullable String> key) {
        return new RateLimitAdvisor(limit, requireNonNull(key, "key"), estimate);
    }

    /**
     * Returns a copy that reserves as many tokens as a function says, for the prompt and the reply together. It must not block. The
     * default is a token for every four characters of the prompt, plus its {@code maxTokens}, or 256 if that is not set.
     */
    public RateLimitAdvisor withEstimate(ToLongFunction<Prompt> estimate) {
        return new RateLimitAdvisor(limit, key, requireNonNull(estimate, "estimate"));
    }

    @Override
    public ChatClientResponse adviseCall(ChatClientRequest request, CallAdvisorChain chain) {
        return limit == null ? chain.nextCall(request) : limit.call(request, chain, this, keyOf(request), estimate);
    }

    @Override
    public Flux<ChatClientResponse> adviseStream(ChatClientRequest request, StreamAdvisorChain chain) {
        return limit == null ? chain.nextStream(request) : limit.stream(request, chain, this, keyOf(request), estimate);
    }

    private @Nullable String keyOf(ChatClientRequest request) {
        Object parameter = request.context().get(KEY);
        String named = parameter != null ? parameter.toString() : key.apply(request);
        return named == null || named.isBlank() ? null : named;
    }

    @Override
    public String getName() {
        return "Rate Limit Advisor";
    }

    /**
     * Returns the highest precedence, as the caller must be found before another advisor changes threads. The tokens are charged
     * behind all other advisors, next to the model.
     */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
