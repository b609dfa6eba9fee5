package io.github.ratelimit.internal.method;

import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.engine.Refusal;
import io.github.ratelimit.internal.policy.Caller;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What one call asks of its limits. */
public interface Demand {

    /** Returns what is limited, such as a method. It is equal for all of its calls. */
    Object source();

    /** Waits as long as the policies allow. */
    CompletableFuture<@Nullable Refusal> admit(Lease lease, Caller caller);

    /** Waits for as long as it takes. */
    CompletableFuture<@Nullable Refusal> admitWhenFree(Lease lease, Caller caller);
}
