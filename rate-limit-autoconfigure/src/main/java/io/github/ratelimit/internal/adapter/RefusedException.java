package io.github.ratelimit.internal.adapter;

import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.internal.engine.LimitReport;
import io.github.ratelimit.internal.engine.Refusal;
import io.github.ratelimit.internal.policy.Micros;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.ResponseStatus;

/** A {@link Refusal} as an application sees it, with the reports for a response's headers. */
// For MockMvc's standaloneSetup, which has none of the library's beans.
@ResponseStatus(HttpStatus.TOO_MANY_REQUESTS)
public final class RefusedException extends RateLimitExceededException {

    private static final long serialVersionUID = 1L;

    private final transient List<LimitReport> reports;

    public RefusedException(Refusal refusal) {
        super(
                refusal.message(),
                HttpStatuses.of(refusal),
                Micros.toDuration(refusal.retryAfterMicros()),
                refusal.violated());
        this.reports = refusal.reports();
    }

    /** Waits for a stage's result, and returns null if the lease was admitted. */
    public static @Nullable RefusedException await(CompletableFuture<@Nullable Refusal> admission) {
        Refusal refusal = BlockingWaiter.await(admission);
        return refusal == null ? null : new RefusedException(refusal);
    }

    public List<LimitReport> reports() {
        return reports;
    }
}
