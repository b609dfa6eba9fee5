package io.github.ratelimit.internal.openapi;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ratelimit.internal.http.RequestPaths;
import io.github.ratelimit.internal.http.WebRules;
import io.github.ratelimit.internal.method.MethodLimits;
import io.github.ratelimit.internal.policy.Policy;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.util.UriUtils;

/** Tells which policies the filters and annotations apply to a request. Paths are decoded, and inside the context path. */
record Enforcement(WebRules web, MethodLimits methods) {

    /** Returns whether neither policies nor annotations limit this path. */
    boolean exempts(String path) {
        return web.routes().match("GET", parse(path)).exempt();
    }

    /** Returns the policies whose paths and methods cover a request. */
    List<Policy> policiesOn(String method, String path) {
        return web.routes().match(method, parse(path)).hits().stream()
                .map(hit -> hit.limiter().policy())
                .toList();
    }

    /** Returns the policies of a handler's annotations by name, each with its cost unless the request decides that. */
    Map<String, OptionalLong> costsOf(HandlerMethod handler) {
        return methods.costsOf(handler.getMethod(), handler.getBeanType());
    }

    private static RequestPaths parse(String path) {
        return new RequestPaths(UriUtils.encodePath(path, UTF_8), path);
    }
}
