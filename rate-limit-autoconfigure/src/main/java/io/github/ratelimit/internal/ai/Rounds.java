package io.github.ratelimit.internal.ai;

import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.adapter.ProtocolCall;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.engine.Limiter;
import io.github.ratelimit.internal.engine.PermitRequest;
import io.github.ratelimit.internal.engine.Refusal;
import io.github.ratelimit.internal.engine.Reservation;
import io.github.ratelimit.internal.engine.Stage;
import io.github.ratelimit.internal.method.Demand;
import io.github.ratelimit.internal.method.PendingCall;
import io.github.ratelimit.internal.method.StandAloneCall;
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
    record Payer(
            @Nullable String key, Caller caller, @Nullable ActiveRequest request, boolean isOnWorkerThread) {}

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
        Lease lease = roundOf(estimate).admitHere(payer.isOnWorkerThread());
        return call(request, chain, new ModelCall(lease, policy, estimate));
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
        return Subscriptions.admitted(
                roundOf(estimate),
                ProtocolCall.NONE,
                pending -> stream(request, chain, new ModelCall(pending.lease, policy, estimate)),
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

    private StandAloneCall roundOf(long tokens) {
        return new StandAloneCall(engine, new Estimate(tokens), payer.caller(), payer.request());
    }

    /** The tokens that one round reserves. */
    private final class Estimate implements Demand {

        private final long tokens;

        Estimate(long tokens) {
            this.tokens = tokens;
        }

        @Override
        public Object source() {
            return policy;
        }

        @Override
        public CompletableFuture<@Nullable Refusal> admit(Lease lease, Caller caller) {
            List<PermitRequest> permits = permits();
            if (permits.isEmpty()) {
                return Lease.ADMITTED;
            }
            return payer.key() != null
                    ? lease.admit(permits.get(0).limiter(), payer.key(), tokens)
                    : lease.admit(Stage.METHOD, caller, permits);
        }

        @Override
        public CompletableFuture<@Nullable Refusal> admitWhenFree(Lease lease, Caller caller) {
            return payer.key() != null
                    ? lease.admitWhenFree(payer.key(), this::permits)
                    : lease.admitWhenFree(caller, this::permits);
        }

        private List<PermitRequest> permits() {
            Limiter limiter = engine.limiter(policy);
            return limiter.policy().enabled()
                    ? List.of(new PermitRequest(limiter, limiter.policy().key(), KeyValues.OF_CALLER, tokens))
                    : List.of();
        }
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
