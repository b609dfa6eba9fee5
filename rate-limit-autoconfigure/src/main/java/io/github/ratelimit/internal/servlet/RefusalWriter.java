package io.github.ratelimit.internal.servlet;

import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.RefusalHandler;
import io.github.ratelimit.internal.adapter.RefusedException;
import io.github.ratelimit.internal.http.RefusalResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.util.function.SingletonSupplier;

/** Writes every refusal, whether a filter or an annotation made it. */
final class RefusalWriter {

    private final ResponseHeaders headers;
    private final RefusalCors cors;
    private final SingletonSupplier<RefusalHandler> body;

    RefusalWriter(ResponseHeaders headers, RefusalCors cors, ApplicationContext context) {
        this.headers = headers;
        this.cors = cors;
        this.body = SingletonSupplier.of(() ->
                context.getBeanProvider(RefusalHandler.class).getIfAvailable(() -> new DefaultRefusalBody(context)));
    }

    void write(HttpServletRequest request, HttpServletResponse response, RateLimitExceededException refusal)
            throws IOException {
        if (!response.isCommitted()) {
            writeHead(request, response, refusal);
            writeBody(request, response, refusal);
        }
    }

    void writeBody(HttpServletRequest request, HttpServletResponse response, RateLimitExceededException refusal)
            throws IOException {
        body.obtain().handle(request, response, refusal);
    }

    void writeHead(HttpServletRequest request, HttpServletResponse response, RateLimitExceededException refusal) {
        LimitedRequest limited = LimitedRequest.of(request);
        if (limited != null) {
            limited.ending.onRefusal();
        }
        headers.remove(response);
        response.resetBuffer();
        response.setStatus(refusal.status());
        RefusalResponse.writeFields(refusal, response::setHeader);
        boolean hasOrigin = request.getHeader(HttpHeaders.ORIGIN) != null;
        if (hasOrigin) {
            cors.apply(request, response);
        }
        if (refusal instanceof RefusedException ours) {
            headers.write(response, ours.reports());
        }
        if (hasOrigin) {
            headers.expose(response);
        }
    }
}
