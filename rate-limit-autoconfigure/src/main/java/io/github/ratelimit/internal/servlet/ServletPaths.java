package io.github.ratelimit.internal.servlet;

import io.github.ratelimit.internal.http.RequestPaths;
import jakarta.servlet.http.HttpServletRequest;
import org.jspecify.annotations.Nullable;

/** Reads the paths of a servlet request. */
final class ServletPaths {

    private ServletPaths() {}

    static RequestPaths of(HttpServletRequest request, @Nullable MvcApiVersions versions) {
        String uri = request.getRequestURI();
        String context = request.getContextPath();
        String pathInfo = request.getPathInfo();
        return new RequestPaths(
                uri.startsWith(context) ? uri.substring(context.length()) : uri,
                pathInfo == null ? request.getServletPath() : request.getServletPath() + pathInfo,
                () -> versions == null ? null : versions.versionAhead(request));
    }
}
