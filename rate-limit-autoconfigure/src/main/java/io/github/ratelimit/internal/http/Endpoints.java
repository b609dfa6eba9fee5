package io.github.ratelimit.internal.http;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Names a request's route for the key part {@code endpoint}. */
public final class Endpoints {

    private static final Set<String> METHODS = Set.of("GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS");

    private Endpoints() {}

    /** Returns whether a template names one route. Static resources claim every path that nothing else does. */
    public static boolean isRoute(@Nullable String template) {
        return template != null && !template.equals("/**");
    }

    /** Returns whether some media types have one whose body may go on for hours. */
    public static boolean hasStreamType(@Nullable Object mediaTypes) {
        String text = String.valueOf(mediaTypes);
        return text.contains("event-stream") || text.contains("ndjson");
    }

    /** Returns the method and the template. Unknown routes have one name, and so have invented methods. */
    public static String name(String method, @Nullable String template) {
        if (!isRoute(template)) {
            return "unknown";
        }
        return (method.equals("HEAD") ? "GET" : METHODS.contains(method) ? method : "OTHER") + " " + template;
    }
}
