package io.github.ratelimit.internal.grpc;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.internal.adapter.Causes;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import org.springframework.core.Ordered;

/**
 * Ends a call with its refusal. It is the innermost of the global interceptors, so it comes before any catch-all exception handler,
 * and knows the user. A server that has no other of ours needs only this one.
 */
final class RefusalInterceptor implements ServerInterceptor, Ordered {

    private final CallWatcher watcher;
    private final boolean applicationAnswers;

    /** With {@code applicationAnswers}, a refusal is left to the application's own handler for it. */
    RefusalInterceptor(CallWatcher watcher, boolean applicationAnswers) {
        this.watcher = watcher;
        this.applicationAnswers = applicationAnswers;
    }

    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> call, Metadata metadata, ServerCallHandler<Q, A> next) {
        return watcher.interceptCall(call, metadata, (watched, headers) -> {
            requireNonNull(GrpcCaller.CURRENT.get()).principal();
            return applicationAnswers
                    ? next.startCall(watched, headers)
                    : new RefusableCall<>(watched).start(next, headers);
        });
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    private static final class RefusableCall<Q, A> extends SimpleForwardingServerCall<Q, A> {

        private Listener<Q> service = new Listener<>() {};

        /** Whether a refusal was thrown, and has closed the call without the service's knowledge. */
        private volatile boolean cutOff;

        RefusableCall(ServerCall<Q, A> call) {
            super(call);
        }

        /** A method that takes a stream runs at the start, and any other when its request is complete. */
        Listener<Q> start(ServerCallHandler<Q, A> next, Metadata metadata) {
            run(() -> service = next.startCall(this, metadata));
            return new Listener<>() {
                @Override
                public void onMessage(Q message) {
                    run(() -> service.onMessage(message));
                }

                @Override
                public void onHalfClose() {
                    run(service::onHalfClose);
                }

                @Override
                public void onReady() {
                    run(service::onReady);
                }

                @Override
                public void onCancel() {
                    service.onCancel();
                }

                @Override
                public void onComplete() {
                    if (cutOff) {
                        // As after any other exception, so that the service frees what its stream holds.
                        service.onCancel();
                    } else {
                        service.onComplete();
                    }
                }
            };
        }

        private void run(Runnable step) {
            try {
                if (!cutOff) {
                    step.run();
                }
            } catch (RuntimeException failure) {
                RateLimitExceededException refusal = Causes.refusalIn(failure);
                if (refusal == null || !isUnexplained(Status.fromThrowable(failure))) {
                    throw failure;
                }
                cutOff = true;
                RefusalStatus.close(delegate(), refusal, new Metadata());
            }
        }

        @Override
        public void sendMessage(A message) {
            if (!cutOff) {
                super.sendMessage(message);
            }
        }

        /** A refusal that was passed to {@code onError}, or ended a coroutine or a publisher, is the cause of its status. */
        @Override
        public void close(Status status, Metadata trailers) {
            Throwable cause = status.getCause();
            RateLimitExceededException refusal =
                    cause != null && isUnexplained(status) ? Causes.refusalIn(cause) : null;
            if (cutOff) {
                return;
            }
            if (refusal == null) {
                super.close(status, trailers);
            } else {
                RefusalStatus.close(delegate(), refusal, trailers);
            }
        }

        /** Any other status is one that the service has chosen for the refusal. */
        private static boolean isUnexplained(Status status) {
            return status.getCode() == Status.Code.UNKNOWN || status.getCode() == Status.Code.INTERNAL;
        }
    }
}
