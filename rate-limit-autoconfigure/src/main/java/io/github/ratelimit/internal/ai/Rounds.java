package io.github.ratelimit.internal.ai;

import io.github.ratelimit.internal.adapter.BlockingWaiter;
import io.github.ratelimit.internal.adapter.RefusedException;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.engine.Limiter;
import io.github.ratelimit.internal.engine.PermitRequest;
import io.github.ratelimit.internal.engine.Refusal;
import io.github.ratelimit.internal.engine.Reservation;
import io.github.ratelimit.internal.engine.Stage;
import io.github.ratelimit.internal.method.PendingCall;
import io.github.ratelimit.internal.method.Subscriptions;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.KeyValues;
import java.util.List;
import java.util.concurrent.CompletableFuture;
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
 * Charges each call to the model that one use of a {@code ChatClient} makes. It stands next to the model, so it sees each round of a
 * tool loop, the prompt as other advisors have left it, and that round's usage before anything is added to it.
 */
final class Rounds implements CallAdvisor, StreamAdvisor {

    /** Who pays: the key that the application has named, or else the caller. */
    record Payer(@Nullable String key, Caller caller, boolean isOnWorkerThread) {}

    private final Engine engine;
    private final String policy;
    private final Payer payer;
    private final ToLongFunction<Prompt> estimator;

    Rounds(Engine engine, String policy, Payer payer, ToLongFunction<Prompt> estimator) {
        this.engine = engine;
        this.policy = policy;
        this.payer = payer;
        this.estimator = estimator;
    }

    @Override
    public ChatClientResponse adviseCall(ChatClientRequest request, CallAdvisorChain chain) {
        long estimate = estimateOf(request);
        Lease lease = new Lease(engine, new BlockingWaiter(engine.clock(), payer.isOnWorkerThread()), null);
        try {
            RefusedException refusal = RefusedException.await(admit(lease, estimate));
            if (refusal != null) {
                throw refusal;
            }
            return call(request, chain, new ModelCall(lease, policy, estimate));
        } finally {
            // Does nothing once the call has ended the lease.
            lease.cancel();
        }
    }

    private static ChatClientResponse call(ChatClientRequest request, CallAdvisorChain chain, ModelCall call) {
        try {
            ChatClientResponse response = chain.nextCall(request);
            call.onResponse(response);
            call.onComplete();
            return response;
        } catch (Throwable failure) {
            call.onFailure(failure);
            throw failure;
        }
    }

    @Override
    public Flux<ChatClientResponse> adviseStream(ChatClientRequest request, StreamAdvisorChain chain) {
        long estimate = estimateOf(request);
        return Flux.using(
                () -> new PendingCall(engine),
                pending -> Subscriptions.after(
                        admit(pending.lease, estimate),
                        () -> pending.start()
                                ? stream(request, chain, new ModelCall(pending.lease, policy, estimate))
                                : Flux.empty()),
                PendingCall::endUnlessStarted);
    }

    /** The call ends before its last signal goes on, so that the next round finds its place free. */
    private static Flux<ChatClientResponse> stream(
            ChatClientRequest request, StreamAdvisorChain chain, ModelCall call) {
        return chain.nextStream(request)
                .doOnNext(call::onResponse)
                .doOnComplete(call::onComplete)
                .doOnError(call::onFailure)
                .doOnCancel(call::onCancel);
    }

    private long estimateOf(ChatClientRequest request) {
        long estimate = estimator.applyAsLong(request.prompt());
        Reservation.checkCost(estimate);
        return estimate;
    }

    private CompletableFuture<@Nullable Refusal> admit(Lease lease, long tokens) {
        Limiter limiter = engine.limiter(policy);
        if (!limiter.policy().enabled()) {
            return Lease.ADMITTED;
        }
        return payer.key() != null
                ? lease.admit(limiter, payer.key(), tokens)
                : lease.admit(
                        Stage.METHOD,
                        payer.caller(),
                        List.of(new PermitRequest(limiter, limiter.policy().key(), KeyValues.OF_CALLER, tokens)));
    }

    @Override
    public String getName() {
        return "Rate Limit of " + policy;
    }

    /** The model itself has the lowest precedence. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE - 1;
    }
}
