package io.github.ratelimit.internal.webflux;

import io.github.ratelimit.internal.http.HeaderLines;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.reactive.HttpHandler;
import org.springframework.http.server.reactive.ServerHttpRequest;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SignalType;
import reactor.util.context.Context;

/**
 * A request as the server hands it over, before Spring has rewritten its forwarding headers. It is in the Reactor context. It
 * also sees the request's very end, after the exception handlers, which lie outside every {@code WebFilter}.
 */
final class Arrival extends Relay<Void> {

    final ServerHttpRequest request;

    /** The lines of the forwarding header. */
    final List<String> forwarded;

    /** Asked for now, as Netty no longer tells once the caller has left. */
    final Executor eventLoop;

    private final Context context;

    private volatile @Nullable LimitedExchange limited;
    private volatile boolean cancelled;

    private Arrival(ServerHttpRequest request, String forwardingHeader, CoreSubscriber<? super Void> server) {
        super(server);
        this.request = request;
        this.eventLoop = Servers.eventLoopOf(request);
        this.forwarded = HeaderLines.of(request.getHeaders(), forwardingHeader);
        this.context = server.currentContext().put(Arrival.class, this);
    }

    static HttpHandler watch(HttpHandler handler, String forwardingHeader) {
        return (request, response) -> mono(server -> {
            Arrival arrival = new Arrival(RepeatableForm.of(request), forwardingHeader, server);
            Mono.defer(() -> handler.handle(arrival.request, response)).subscribe(arrival);
        });
    }

    void endWith(LimitedExchange exchange) {
        limited = exchange;
        // An earlier filter may have moved to another thread, while the caller left.
        if (cancelled) {
            exchange.end(SignalType.CANCEL);
        }
    }

    @Override
    public Context currentContext() {
        return context;
    }

    @Override
    public void onComplete() {
        end(SignalType.ON_COMPLETE);
        next.onComplete();
    }

    @Override
    public void onError(Throwable failure) {
        end(SignalType.ON_ERROR);
        next.onError(failure);
    }

    @Override
    public void cancel() {
        cancelled = true;
        end(SignalType.CANCEL);
        super.cancel();
    }

    private void end(SignalType signal) {
        LimitedExchange exchange = limited;
        if (exchange != null) {
            exchange.end(signal);
        }
    }
}
