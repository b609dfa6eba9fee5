package io.github.ratelimit.internal.servlet;

import io.github.ratelimit.internal.adapter.Causes;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.http.server.ServletServerHttpRequest;
import org.springframework.web.ErrorResponse;
import org.springframework.web.method.annotation.MethodArgumentTypeMismatchException;
import org.springframework.web.multipart.MultipartException;

/** Recognises the exceptions that a caller brings about with a malformed request or by hanging up. */
final class CallerFaults {

    // By name, as an application has only one of the containers.
    private static final Set<String> HANG_UPS = Set.of(
            "org.apache.catalina.connector.ClientAbortException",
            "org.apache.coyote.CloseNowException",
            "org.eclipse.jetty.io.EofException",
            "org.springframework.web.context.request.async.AsyncRequestNotUsableException");
    private static final Set<String> BAD_REQUESTS = Set.of(
            "org.apache.tomcat.util.http.InvalidParameterException",
            "org.apache.coyote.BadRequestException",
            "org.eclipse.jetty.http.BadMessageException");

    private CallerFaults() {}

    /** Returns whether the request could not be read. */
    static boolean isUnreadable(Throwable failure) {
        return failure instanceof HttpMessageNotReadableException
                || failure instanceof MultipartException
                || names(failure)
                        .anyMatch(name ->
                                BAD_REQUESTS.contains(name) || name.startsWith("org.eclipse.jetty.http.HttpException"));
    }

    /** Returns whether the exception is one that Spring MVC would answer with a 4xx, such as for a missing parameter. */
    static boolean isUnfit(Throwable failure) {
        return failure instanceof MethodArgumentTypeMismatchException
                || isAboutContentType(failure)
                || (failure instanceof ErrorResponse error
                        && error.getStatusCode().is4xxClientError());
    }

    /** Spring 6 throws a bare IllegalArgumentException for a Content-Type with a wildcard. */
    private static boolean isAboutContentType(Throwable failure) {
        return failure instanceof IllegalArgumentException
                && Arrays.stream(failure.getStackTrace())
                        .anyMatch(frame -> frame.getClassName().equals(ServletServerHttpRequest.class.getName()));
    }

    static boolean isHangUp(Throwable failure) {
        // Jetty's HTTP client throws the same exception when the application's own upstream hangs up.
        return names(failure).anyMatch(HANG_UPS::contains)
                && names(failure)
                        .noneMatch(name ->
                                name.matches("org\\.springframework\\.web\\.(reactive\\.function\\.)?client\\..*"));
    }

    private static Stream<String> names(Throwable failure) {
        return Causes.of(failure).map(cause -> cause.getClass().getName());
    }
}
