package io.github.ratelimit;

import java.time.Duration;
import java.util.List;

/**
 * A refusal. Thrown during a request, it becomes the same response that the filter sends, unless the application has an
 * {@code @ExceptionHandler} for this very type.
 */
public class RateLimitExceededException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final int status;
    private final Duration retryAfter;
    private final List<String> violatedPolicies;

    /** Creates a refusal with status 429. The message is shown to the caller. */
    public RateLimitExceededException(String message, Duration retryAfter, List<String> violatedPolicies) {
        this(message, 429, retryAfter, violatedPolicies);
    }

    protected RateLimitExceededException(
            String message, int status, Duration retryAfter, List<String> violatedPolicies) {
        // No stack trace: a flood of refusals must stay cheap.
        super(message, null, true, false);
        this.status = status;
        this.retryAfter = retryAfter;
        this.violatedPolicies = List.copyOf(violatedPolicies);
    }

    /** Returns the HTTP status: 429; 403 for a client on the {@code blocked} plan; 503 for a request that is shed, or under {@code on-store-failure: deny}. */
    public int status() {
        return status;
    }

    /** Returns how long until the same call would pass, or {@link Decision#NEVER}. */
    public Duration retryAfter() {
        return retryAfter;
    }

    /** Returns the names of the limits that refused, as in the {@code RateLimit} header. */
    public List<String> violatedPolicies() {
        return violatedPolicies;
    }
}
