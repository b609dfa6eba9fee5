package io.github.ratelimit.internal.grpc;

import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.config.RateLimitProperties;
import io.github.ratelimit.internal.http.RequestSources;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import org.springframework.core.PriorityOrdered;

/**
 * Makes a call's caller known to annotated methods, and watches for its end. It is the outermost interceptor, so it sees the status
 * that the application's exception handlers have chosen.
 */
final class CallWatcher implements ServerInterceptor, PriorityOrdered {

    static {
        CurrentCaller.alsoLookIn(GrpcCaller.CURRENT::get);
    }

    private final RequestSources sources;
    private final RateLimitProperties properties;

    CallWatcher(RequestSources sources, RateLimitProperties properties) {
        this.sources = sources;
        this.properties = properties;
    }

    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> call, Metadata metadata, ServerCallHandler<Q, A> next) {
        if (GrpcCaller.CURRENT.get() != null) {
            return next.startCall(call, metadata);
        }
        WatchedCall<Q, A> watched = new WatchedCall<>(call);
        Context context =
                Context.current().withValue(GrpcCaller.CURRENT, new GrpcCaller(watched, metadata, sources, properties));
        try {
            return watched.watch(Contexts.interceptCall(context, watched, metadata, next));
        } catch (RuntimeException | Error noListener) {
            watched.endWithoutStatus();
            throw noListener;
        }
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
