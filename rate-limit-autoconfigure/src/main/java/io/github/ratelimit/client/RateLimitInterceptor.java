package io.github.ratelimit.client;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.internal.code.OutgoingPolicy;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;

/**
 * Keeps calls within a server's rate limits, and repeats those that it refuses with 429 or 503.
 *
 * <pre>{@code
 * RestClient client = RestClient.builder()
 *         .requestInterceptor(RateLimitInterceptor.withDefaults())
 *         .build();
 * }</pre>
 *
 * <p>It is thread-safe, and paces together all calls through it that have the same host and credential. So share one, and
 * add it last: it must see the credentials that other interceptors set, and on Spring 6 a repeated call skips those behind
 * it. An interrupt ends a wait with {@link InterruptedIOException}, and the thread stays interrupted.
 */
public final class RateLimitInterceptor implements ClientHttpRequestInterceptor {

    /** How often a caller that waits for a response reads the clock, because an injected clock cannot wake it. */
    private static final long CLOCK_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private final Pacing pacing;

    private RateLimitInterceptor(Pacing pacing) {
        this.pacing = pacing;
    }

    /** Returns a new interceptor that makes 5 attempts at most, and waits a minute at most for each call. */
    public static RateLimitInterceptor withDefaults() {
        return builder().build();
    }

    /** Returns a builder that starts from the defaults. */
    public static Builder builder() {
        return new Builder();
    }

    @Override
    public ClientHttpResponse intercept(HttpRequest request, byte[] body, ClientHttpRequestExecution execution)
            throws IOException {
        try {
            return send(request, body, execution);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            InterruptedIOException failure = new InterruptedIOException("Interrupted while waiting for a rate limit");
            failure.initCause(e);
            throw failure;
        }
    }

    private ClientHttpResponse send(HttpRequest request, byte[] body, ClientHttpRequestExecution execution)
            throws IOException, InterruptedException {
        PacedCall call = new PacedCall(pacing, request.getMethod(), request.getURI(), request.getHeaders());
        while (true) {
            ClientHttpResponse response;
            OptionalLong backoffNanos;
            try (HostPacer.Turn turn = call.beginAttempt()) {
                awaitTurn(turn);
                awaitPolicy(request, call);
                call.onSend();
                response = execution.execute(request, body);
                backoffNanos = read(response, call, turn);
            }
            if (backoffNanos.isEmpty()) {
                return response;
            }
            response.close();
            pacing.clock().sleep(backoffNanos.getAsLong());
        }
    }

    private void awaitTurn(HostPacer.Turn turn) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        for (HostPacer.Hold hold = turn.tryToGo(); hold != null; hold = turn.tryToGo()) {
            switch (hold.cause()) {
                case QUEUE -> awaitChange(hold, hold.nanos());
                case RESPONSES -> awaitChange(hold, Math.min(hold.nanos(), CLOCK_CHECK_NANOS));
                case RESET -> pacing.clock().sleep(hold.nanos());
            }
        }
    }

    private static void awaitChange(HostPacer.Hold hold, long nanos) throws InterruptedException {
        try {
            hold.changed().get(nanos, TimeUnit.NANOSECONDS);
        } catch (TimeoutException | ExecutionException ignored) {
            // The pacer is asked again either way.
        }
    }

    private void awaitPolicy(HttpRequest request, PacedCall call) throws InterruptedException {
        OutgoingPolicy policy = pacing.policy();
        if (policy != null) {
            policy.acquire(HostPacers.host(request.getURI()), call.waitLeft());
        }
    }

    /**
     * Reads the headers. Some clients read the status line only now, and if that fails the response must be closed
     * here.
     */
    private static OptionalLong read(ClientHttpResponse response, PacedCall call, HostPacer.Turn turn)
            throws IOException {
        try {
            return call.onResponse(turn, response.getStatusCode().value(), response.getHeaders());
        } catch (IOException | RuntimeException e) {
            response.close();
            throw e;
        }
    }

    /** Builds a {@link RateLimitInterceptor}. A value that cannot work throws {@link IllegalArgumentException}. */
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
         * come within {@link #maxWait}, the call throws {@link io.github.ratelimit.RateLimitExceededException}.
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

        /** Returns a new interceptor, which knows nothing of any server yet. */
        public RateLimitInterceptor build() {
            return new RateLimitInterceptor(options.newPacing());
        }
    }
}
