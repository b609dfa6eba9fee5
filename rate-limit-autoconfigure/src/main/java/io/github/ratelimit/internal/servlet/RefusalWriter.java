package io.github.ratelimit.internal.servlet;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.RefusalHandler;
import io.github.ratelimit.internal.adapter.RefusedException;
import io.github.ratelimit.internal.http.RefusalResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.util.function.SingletonSupplier;

/** Writes every refusal, whether a filter or an annotation made it. */
final class RefusalWriter {

    private final ResponseHeaders headers;
    private final RefusalCors cors;
    private final SingletonSupplier<RefusalHandler> body;

    RefusalWriter(ResponseHeaders headers, RefusalCors cors, ObjectProvider<RefusalHandler> handler) {
        this.headers = headers;
        this.cors = cors;
        this.body = SingletonSupplier.of(() -> handler.getIfAvailable(() -> RefusalWriter::writeProblem));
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

    private static void writeProblem(
            HttpServletRequest request, HttpServletResponse response, RateLimitExceededException refusal)
            throws IOException {
        String json = RefusalResponse.problemDocument(refusal);
        byte[] bytes = json.getBytes(UTF_8);
        response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        response.setContentLength(bytes.length);
        try {
            response.getOutputStream().write(bytes);
        } catch (IllegalStateException writerInUse) {
            response.getWriter().write(json);
        }
    }
}
