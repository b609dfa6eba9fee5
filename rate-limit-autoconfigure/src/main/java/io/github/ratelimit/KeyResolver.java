package io.github.ratelimit;

import jakarta.servlet.http.HttpServletRequest;
import org.jspecify.annotations.Nullable;

/** Says who is counted under {@code key: bean:NAME}, where NAME is this bean's name. */
@FunctionalInterface
public interface KeyResolver {

    /** Returns the request's key, used exactly as given. With null, or an exception, the client address is counted. */
    @Nullable
    String resolve(HttpServletRequest request);
}
