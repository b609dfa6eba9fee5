package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.store.LimitStatus;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A status in the receipt of an overrun. The server's answer may have to wait out an outage, and a refund waits for it. */
final class OverrunStatus extends LimitStatus {

    final CompletableFuture<Answer> answer;

    /** Set if the overrun is counted on this node while the answer is awaited. */
    volatile @Nullable LocalCharge meanwhile;

    OverrunStatus(Limit limit, CompletableFuture<Answer> answer) {
        super(limit);
        this.answer = answer;
    }

    void learn(Answer.Count count) {
        used = count.used();
    }
}
