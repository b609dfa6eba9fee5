package io.github.ratelimit.internal.http;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.github.ratelimit.internal.policy.Key;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Tells routes apart before a request is routed, so that what one route accepts proves nothing to another. */
public final class RouteKeys {

    private static final int MAX_PATHS = 4_096;
    private static final int LONGEST_CACHED_PATH = 256;

    private record Target(String method, String uri) {}

    /** Asking the web stack takes longer than all the rest of a decision. */
    private final Cache<Target, Key> recent =
            Caffeine.newBuilder().maximumSize(MAX_PATHS).executor(Runnable::run).build();

    /** Returns the route of a request. {@code templateAhead} asks the web stack for its template. */
    public Key of(String method, String uri, Supplier<@Nullable String> templateAhead) {
        Target target = new Target(method, uri);
        Key route = recent.getIfPresent(target);
        if (route != null) {
            return route;
        }
        String template = templateAhead.get();
        // Without a template, or behind one that takes all below it as a gateway's does,
        // each path may have another handler.
        route = new Key("route", method + " " + (template == null || template.endsWith("/**") ? uri : template));
        if (template != null && target.uri().length() <= LONGEST_CACHED_PATH) {
            recent.put(target, route);
        }
        return route;
    }
}
