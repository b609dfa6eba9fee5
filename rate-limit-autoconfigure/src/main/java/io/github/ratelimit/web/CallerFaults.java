package io.github.ratelimit.web;

import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.http.converter.HttpMessageNotReadableException;

/** Recognises the exceptions that a caller brings about with a malformed request or by hanging up. */
final class CallerFaults {

    private static final int DEEPEST_CAUSE = 16;

    /** By name, as an application has only one of the containers. */
    private static final Set<String> OF_CONTAINERS = Set.of(
            "org.apache.tomcat.util.http.InvalidParameterException",
            "org.apache.coyote.BadRequestException",
            "org.apache.catalina.connector.ClientAbortException",
            "org.eclipse.jetty.http.BadMessageException",
            "org.eclipse.jetty.io.EofException");

    private CallerFaults() {}

    static boolean include(Throwable failure) {
        return failure instanceof HttpMessageNotReadableException
                || causes(failure).anyMatch(CallerFaults::isOfContainer);
    }

    private static boolean isOfContainer(Throwable cause) {
        String name = cause.getClass().getName();
        return OF_CONTAINERS.contains(name) || name.startsWith("org.eclipse.jetty.http.HttpException");
    }

    /** Returns the exception and its causes. */
    static Stream<Throwable> causes(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(DEEPEST_CAUSE);
    }
}
