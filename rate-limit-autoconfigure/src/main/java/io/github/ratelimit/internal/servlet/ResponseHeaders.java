package io.github.ratelimit.internal.servlet;

import io.github.ratelimit.internal.engine.LimitReport;
import io.github.ratelimit.internal.http.RateLimitHeaders;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.http.HttpHeaders;

/** Puts the rate limit fields on a servlet response, and lets a browser's script read them. */
final class ResponseHeaders {

    private static final String EXPOSE = HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS;

    private final RateLimitHeaders fields;

    ResponseHeaders(RateLimitHeaders fields) {
        this.fields = fields;
    }

    /** Sets the fields, in place of those that an earlier step set. Returns whether there were any. */
    boolean write(HttpServletResponse response, List<LimitReport> reports) {
        return fields.write(reports, response::setHeader);
    }

    /** Takes back the fields that an earlier step set, for permits that a refusal has since given back. */
    void remove(HttpServletResponse response) {
        if (!response.containsHeader(fields.firstField())) {
            return;
        }
        // Before Servlet 6.1 a header cannot be removed, only all of them.
        Map<String, List<String>> others = new LinkedHashMap<>();
        response.getHeaderNames().stream()
                .filter(name -> !RateLimitHeaders.isField(name))
                .forEach(name -> others.put(name, List.copyOf(response.getHeaders(name))));
        response.reset();
        others.forEach((name, values) -> {
            response.setHeader(name, values.get(0));
            values.stream().skip(1).forEach(value -> response.addHeader(name, value));
        });
    }

    /** Lists the fields for cross-origin scripts. That grants nothing unless the application allows the origin. */
    void expose(HttpServletResponse response) {
        if (!isExposed(response)) {
            response.addHeader(EXPOSE, fields.exposed());
        }
    }

    private boolean isExposed(HttpServletResponse response) {
        return response.getHeaders(EXPOSE).contains(fields.exposed());
    }

    /** Returns a response on which the application's own list of exposed headers does not replace ours. */
    HttpServletResponse keepExposed(HttpServletResponse response) {
        if (!isExposed(response)) {
            return response;
        }
        return new HttpServletResponseWrapper(response) {
            @Override
            public void setHeader(String name, String value) {
                super.setHeader(name, value);
                if (EXPOSE.equalsIgnoreCase(name)) {
                    expose(response);
                }
            }
        };
    }
}
