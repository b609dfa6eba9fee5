package io.github.ratelimit.client;

import java.net.URI;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.Set;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.util.StringUtils;

/**
 * One call's attempts and its budget for waiting. It says how long to wait, and leaves the waiting to the interceptor or the filter.
 * Its steps run one after another, though not always in one thread.
 */
final class PacedCall {

    private static final Set<String> IDEMPOTENT_METHODS = Set.of("GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE");

    private final Pacing pacing;
    private final HostPacer pacer;
    private final int maxAttempts;

    private int attempt;
    private long waitLeftNanos;
    private long deadlineNanos;

    PacedCall(Pacing pacing, HttpMethod method, URI uri, HttpHeaders headers) {
        this.pacing = pacing;
        this.pacer = pacing.pacers().of(uri, headers);
        boolean repeatable =
                IDEMPOTENT_METHODS.contains(method.name()) || StringUtils.hasText(headers.getFirst("Idempotency-Key"));
        this.maxAttempts = repeatable ? pacing.maxAttempts() : 1;
        this.waitLeftNanos = pacing.maxWaitNanos();
    }

    boolean mayBeRepeated() {
        return maxAttempts > 1;
    }

    /** Begins an attempt by joining the host's queue. The turn must be closed, however the attempt ends. */
    HostPacer.Turn beginAttempt() {
        attempt++;
        deadlineNanos = pacing.clock().epochNanos() + waitLeftNanos;
        return pacer.join(deadlineNanos);
    }

    /** Returns how much longer the attempt may wait before it is sent. */
    Duration waitLeft() {
        return Duration.ofNanos(Math.max(0, deadlineNanos - pacing.clock().epochNanos()));
    }

    /** Stops the budget, as the time that the server takes is no wait. */
    void onSend() {
        waitLeftNanos = waitLeft().toNanos();
    }

    /** Ends the attempt with its response. Returns the nanoseconds to wait before the next one, or nothing if the response is final. */
    OptionalLong onResponse(HostPacer.Turn turn, int status, HttpHeaders headers) {
        Advice advice = AdviceReader.read(status, headers, pacing.clock().epochNanos());
        turn.end(advice);
        if (!advice.refused() || attempt == maxAttempts) {
            return OptionalLong.empty();
        }
        long backoffNanos = pacing.backoff().waitNanos(attempt, advice, waitLeftNanos);
        if (backoffNanos > waitLeftNanos) {
            return OptionalLong.empty();
        }
        waitLeftNanos -= backoffNanos;
        return OptionalLong.of(backoffNanos);
    }
}
