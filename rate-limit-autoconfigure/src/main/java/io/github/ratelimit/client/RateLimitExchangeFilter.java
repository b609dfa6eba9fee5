package io.github.ratelimit.client;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.internal.code.Decisions;
import io.github.ratelimit.internal.code.OutgoingPolicy;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.function.BooleanSupplier;
import org.springframework.web.reactive.function.BodyInserters;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Keeps a {@code WebClient}'s calls within a server's rate limits, and repeats those that it refuses with 429 or 503. It follows
 * the rules of {@link RateLimitInterceptor}, and holds no thread while it waits.
 *
 * <pre>{@code
 * WebClient client = WebClient.builder()
 *         .filter(RateLimitExchangeFilter.withDefaults())
 *         .build();
 * }</pre>
 *
 * <p>It is thread-safe, and paces together all calls through it that have the same host and credential. So share one, and add it
 * last: it must see the credentials that other filters set. A cancelled call gives up its turn. A body is repeated from a copy, so
 * a call is not repeated if it streams more than 1 MiB, or is refused before its stream has ended.
 */
public final class RateLimitExchangeFilter implements ExchangeFilterFunction {

    private final Pacing pacing;

    private RateLimitExchangeFilter(Pacing pacing) {
        this.pacing = pacing;
    }

    /** Returns a new filter that makes 5 attempts at most, and waits a minute at most for each call. */
    public static RateLimitExchangeFilter withDefaults() {
        return builder().build();
    }

    /** Returns a builder that starts from the defaults. */
    public static Builder builder() {
        return new Builder();
    }

    @Override
    public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
        return Mono.defer(() -> {
            PacedCall call = new PacedCall(pacing, request.method(), request.url(), request.headers());
            if (!call.mayBeRepeated() || request.body().equals(BodyInserters.empty())) {
                return send(call, request, next, () -> true);
            }
            RecordedBody body = new RecordedBody(request.body());
            return send(call, ClientRequest.from(request).body(body).build(), next, body::canBeSentAgain);
        });
    }

    private Mono<ClientResponse> send(
            PacedCall call, ClientRequest request, ExchangeFunction next, BooleanSupplier canBeSentAgain) {
        return Mono.using(
                call::beginAttempt,
                turn -> awaitTurn(turn)
                        .then(awaitPolicy(request, call))
                        .then(Mono.defer(() -> {
                            call.onSend();
                            return next.exchange(request);
                        }))
                        .flatMap(response -> {
                            OptionalLong backoffNanos = call.onResponse(
                                    turn,
                                    response.statusCode().value(),
                                    response.headers().asHttpHeaders());
                            return backoffNanos.isEmpty() || !canBeSentAgain.getAsBoolean()
                                    ? Mono.just(response)
                                    : pause(backoffNanos.getAsLong(), discard(response))
                                            .then(send(call, request, next, canBeSentAgain));
                        }),
                HostPacer.Turn::close);
    }

    /** Reads a refusal's body, so that its connection can be used again. If it is still coming when the pause ends, it is cut off. */
    private static Mono<Void> discard(ClientResponse refusal) {
        return refusal.releaseBody().onErrorComplete().then(Mono.never());
    }

    private Mono<Void> awaitTurn(HostPacer.Turn turn) {
        return Mono.fromSupplier(turn::tryToGo)
                .flatMap(hold ->
                        pause(hold.nanos(), Mono.fromFuture(hold.changed())).thenReturn(hold))
                // A held call emits its hold, and so asks again. The first answer without one ends the loop.
                .hasElement()
                .repeat()
                .takeWhile(wasHeld -> wasHeld)
                .then();
    }

    /** Goes on in a thread of Reactor's, so that one call's waking the next neither nests nor runs on the clock's thread. */
    private Mono<Void> pause(long nanos, Mono<Void> orUntil) {
        return Mono.firstWithSignal(
                        orUntil, Mono.fromFuture(() -> pacing.clock().completeAfter(nanos)))
                .publishOn(Schedulers.parallel());
    }

    private Mono<Void> awaitPolicy(ClientRequest request, PacedCall call) {
        OutgoingPolicy policy = pacing.policy();
        if (policy == null) {
            return Mono.empty();
        }
        return Mono.fromFuture(() -> policy.acquireAsync(HostPacers.host(request.url()), call.waitLeft()))
                .flatMap(decision ->
                        decision.allowed() ? Mono.empty() : Mono.error(Decisions.refusalOf(decision, policy.name())));
    }

    /** Builds a {@link RateLimitExchangeFilter}. A value that cannot work throws {@link IllegalArgumentException}. */
    public static final class Builder {

        private final ClientOptions options = new ClientOptions();

        private Builder() {}

        /** Sets how often a call is sent at most, the first time included. The default is 5. */
        public Builder maxAttempts(int maxAttempts) {
            options.maxAttempts(maxAttempts);
            return this;
        }

        /**
         * Sets how long one call may wait in all, from zero to a day. The default is a minute. A refusal that needs a
         * longer wait is returned at once.
         */
        public Builder maxWait(Duration maxWait) {
            options.maxWait(maxWait);
            return this;
        }

        /**
         * Sets the wait after a refusal with no {@code Retry-After}: a random time up to {@code base}, which doubles with
         * each attempt until it reaches {@code cap}. The defaults are 0.5 and 30 seconds.
         */
        public Builder backoff(Duration base, Duration cap) {
            options.backoff(base, cap);
            return this;
        }

        /** Adds a request header that tells callers apart, as {@code Authorization} and {@code X-API-Key} do. */
        public Builder credentialHeader(String name) {
            options.credentialHeader(name);
            return this;
        }

        /**
         * Makes each attempt wait for one permit of a policy, with the host's name as its key. If the permit would not
         * come within {@link #maxWait}, the call fails with {@link io.github.ratelimit.RateLimitExceededException}.
         */
        public Builder policy(RateLimiter limiter, String name) {
            options.policy(limiter, name);
            return this;
        }

        /** Sets the clock that waits go by, for tests. */
        public Builder clock(RateLimitClock clock) {
            options.clock(clock);
            return this;
        }

        /** Returns a new filter, which knows nothing of any server yet. */
        public RateLimitExchangeFilter build() {
            return new RateLimitExchangeFilter(options.newPacing());
        }
    }
}
