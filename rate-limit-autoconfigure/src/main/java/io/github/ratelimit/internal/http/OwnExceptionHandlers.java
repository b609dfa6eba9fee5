package io.github.ratelimit.internal.http;

import io.github.ratelimit.RateLimitExceededException;
import org.springframework.web.method.annotation.ExceptionHandlerMappingInfo;

/** A refusal gets past a catch-all {@code @ExceptionHandler}. Only one that names its very type sees it. */
public final class OwnExceptionHandlers {

    private OwnExceptionHandlers() {}

    public static boolean namesRefusal(ExceptionHandlerMappingInfo handler) {
        return handler.getExceptionTypes().stream().anyMatch(RateLimitExceededException.class::isAssignableFrom);
    }
}
