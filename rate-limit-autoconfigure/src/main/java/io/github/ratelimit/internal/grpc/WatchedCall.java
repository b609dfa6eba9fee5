package io.github.ratelimit.internal.grpc;

import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.policy.Outcome;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Holds the lease of a call's rpc method until the call ends, which for a stream is long after the method has returned. */
final class WatchedCall<Q, A> extends SimpleForwardingServerCall<Q, A> {

    private final AtomicReference<@Nullable Lease> lease = new AtomicReference<>();
    private final CompletableFuture<Outcome> end = new CompletableFuture<>();
    private volatile boolean streaming;

    WatchedCall(ServerCall<Q, A> call) {
        super(call);
    }

    /** Takes the first lease only. A later one is that of another service's method, which this one has called as a bean. */
    @SuppressWarnings("FutureReturnValueIgnored") // Closing a lease does not fail.
    void adopt(Lease offered) {
        if (lease.compareAndSet(null, offered)) {
            end.thenAccept(offered::close);
        }
    }

    boolean holds(Lease offered) {
        return lease.get() == offered;
    }

    @Override
    public void sendMessage(A message) {
        if (!streaming && !getMethodDescriptor().getType().serverSendsOneMessage()) {
            streaming = true;
            Lease held = lease.get();
            if (held != null) {
                held.beginStream(Outcome.DONE);
            }
        }
        super.sendMessage(message);
    }

    /** Ends the lease first, so that a client who has the answer also has its place back. */
    @Override
    public void close(Status status, Metadata trailers) {
        end.complete(outcome(
                switch (status.getCode()) {
                    case OK -> Outcome.Result.SUCCESS;
                    case UNAUTHENTICATED -> Outcome.Result.UNAUTHENTICATED;
                    case PERMISSION_DENIED -> Outcome.Result.FORBIDDEN;
                    case CANCELLED, DEADLINE_EXCEEDED -> Outcome.Result.UNKNOWN;
                    default -> Outcome.Result.ERROR;
                }));
        super.close(status, trailers);
    }

    /** Notes that the call has ended, unless it has a status already. */
    void endWithoutStatus() {
        end.complete(outcome(Outcome.Result.UNKNOWN));
    }

    private static Outcome outcome(Outcome.Result result) {
        return Outcome.of(result, 0, Outcome.Answerer.HANDLER, Outcome.Login.NONE);
    }

    /** gRPC ends every call with one of these two events: also on a deadline, a lost connection or an uncaught exception. */
    Listener<Q> watch(Listener<Q> service) {
        return new SimpleForwardingServerCallListener<>(service) {
            @Override
            public void onCancel() {
                endWithoutStatus();
                super.onCancel();
            }

            @Override
            public void onComplete() {
                endWithoutStatus();
                super.onComplete();
            }
        };
    }
}
