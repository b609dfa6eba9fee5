package io.github.ratelimit.internal.adapter;

import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.engine.PermitRequest;
import io.github.ratelimit.internal.engine.Refusal;
import io.github.ratelimit.internal.engine.Stage;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.Outcome;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * How the lease of an annotated method begins and ends. A {@link CurrentCaller} that implements this decides it for its protocol's own
 * methods: the fields of GraphQL, or the rpc methods of gRPC.
 */
public interface ProtocolCall {

    /** For every other method. */
    ProtocolCall NONE = new ProtocolCall() {};

    /** The end of a call that threw or was cancelled. Nobody has said whether that was about its credentials. */
    Outcome UNANSWERED = Outcome.of(Outcome.Result.UNKNOWN, 0, Outcome.Answerer.HANDLER, Outcome.Login.NONE);

    default CompletableFuture<@Nullable Refusal> admit(
            Lease lease, Method method, Caller caller, List<PermitRequest> permits) {
        return lease.admit(Stage.METHOD, caller, permits);
    }

    /** Is told that a method has begun its work after its proxy had returned, because its admission took time. */
    default void onLateStart() {}

    /** Is told that the method is done. Without a result it proves no API key, and the guess at one stays charged. */
    default void end(Lease lease, boolean answered) {
        lease.close(answered ? Outcome.DONE : UNANSWERED);
    }
}
