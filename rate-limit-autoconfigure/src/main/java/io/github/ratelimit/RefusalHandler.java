package io.github.ratelimit;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** Writes the body of every refusal, from the filter and from the annotation, in place of the problem document. */
@FunctionalInterface
public interface RefusalHandler {

    /** Writes the content type and body. The status and the other headers are set already, and may be changed. */
    void handle(HttpServletRequest request, HttpServletResponse response, RateLimitExceededException refusal)
            throws IOException;
}
