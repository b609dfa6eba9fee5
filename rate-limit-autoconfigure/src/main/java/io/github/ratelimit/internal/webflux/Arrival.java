package io.github.ratelimit.internal.webflux;

import io.github.ratelimit.internal.http.HeaderLines;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.reactive.HttpHandler;
import org.springframework.http.server.reactive.ServerHttpRequest;
import reactor.core.observability.DefaultSignalListener;
import reactor.core.publisher.SignalType;
import reactor.util.context.Context;

/**
 * A request as the server hands it over, before Spring has rewritten its forwarding headers. It is in the Reactor context. It
 * also sees the request's very end, after the exception handlers, which lie outside every {@code WebFilter}.
 */
final class Arrival extends DefaultSignalListener<Void> {

    final ServerHttpRequest request;

    /** The lines of the forwarding header. */
    final List<String> forwarded;

    /** Asked for now, as Netty no longer tells once the caller has left. */
    final Executor eventLoop;

    private volatile @Nullable LimitedExchange limited;

    private Arrival(ServerHttpRequest request, String forwardingHeader) {
        this.request = RepeatableForm.of(request);
        this.eventLoop = Servers.threadOf(request);
        this.forwarded = HeaderLines.of(request.getHeaders(), forwardingHeader);
    }

    static HttpHandler watch(HttpHandler handler, String forwardingHeader) {
        return (request, response) -> {
            Arrival arrival = new Arrival(request, forwardingHeader);
            return handler.handle(arrival.request, response).tap(() -> arrival);
        };
    }

    @Nullable
    LimitedExchange limited() {
        return limited;
    }

    void endWith(LimitedExchange exchange) {
        limited = exchange;
    }

    @Override
    public Context addToContext(Context context) {
        return context.put(Arrival.class, this);
    }

    @Override
    public void doOnComplete() {
        end(SignalType.ON_COMPLETE);
    }

    @Override
    public void doOnError(Throwable failure) {
        end(SignalType.ON_ERROR);
    }

    @Override
    public void doOnCancel() {
        end(SignalType.CANCEL);
    }

    private void end(SignalType signal) {
        LimitedExchange exchange = limited;
        if (exchange != null) {
            exchange.end(signal);
        }
    }
}
