package io.github.ratelimit.internal.checks;

import static io.github.ratelimit.internal.policy.InvalidSettingException.require;
import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.http.AppRoutes;
import io.github.ratelimit.internal.http.PathOverlap;
import io.github.ratelimit.internal.policy.InvalidSettingException;
import io.github.ratelimit.internal.policy.Policy;
import io.github.ratelimit.internal.setup.SettingsCheck;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/** Compares the paths in the settings with the application's routes. */
final class RouteCheck implements SettingsCheck {

    private final String prefix;
    private final Supplier<AppRoutes> listRoutes;
    private final Executor onceRoutesExist;
    private final Notices notices;

    /** Creates the check for an application whose context path is {@code prefix}. */
    RouteCheck(String prefix, Supplier<AppRoutes> listRoutes, Executor onceRoutesExist, Notices notices) {
        this.prefix = prefix;
        this.listRoutes = listRoutes;
        this.onceRoutesExist = onceRoutesExist;
        this.notices = notices;
    }

    @Override
    public void verify(RateLimitSettings settings, List<Policy> policies) {
        if (prefix.isEmpty()) {
            return;
        }
        Supplier<AppRoutes> routes = SingletonSupplier.of(listRoutes);
        settings.verify(
                "", () -> checkContextPath("exclude", settings.properties().exclude(), routes));
        for (Policy policy : policies) {
            if (policy.enabled()) {
                settings.verify("policies." + policy.name(), () -> {
                    checkContextPath("paths", policy.paths(), routes);
                    checkContextPath("exclude", policy.exclude(), routes);
                });
            }
        }
    }

    /**
     * Rejects a path that repeats the context path, unless a route does too: an application at /orders may have a
     * controller at /orders.
     */
    private void checkContextPath(String property, @Nullable List<String> paths, Supplier<AppRoutes> routes) {
        InvalidSettingException.parseEach(property, paths, path -> {
            if (PathOverlap.startsWith(path, prefix) && !routes.get().servesUnder(prefix, path)) {
                String inside = ("/" + path).replaceAll("/+", "/").substring(prefix.length());
                String problem =
                        "'" + path + "' repeats the context path " + prefix + ", and paths are matched inside it.";
                String fix = "Write " + (inside.isEmpty() ? "/" : inside) + ".";
                require(routes.get().mayServeUnlisted(path), "", problem, fix);
                notices.warn(problem + " " + fix + " Ignore this if the application's URLs have " + prefix + " twice.");
            }
            return path;
        });
    }

    @Override
    public void report(RateLimitSettings settings, List<Policy> policies) {
        List<Policy> withPaths = policies.stream()
                .filter(policy -> policy.enabled() && !policy.paths().isEmpty())
                .toList();
        List<String> excluded = requireNonNullElse(settings.properties().exclude(), List.of());
        if (!withPaths.isEmpty() || !excluded.isEmpty()) {
            onceRoutesExist.execute(() -> report(withPaths, excluded));
        }
    }

    private void report(List<Policy> policies, List<String> excluded) {
        AppRoutes routes = listRoutes.get();
        policies.forEach(policy -> report(routes, policy.paths(), "The policy '" + policy.name() + "' limits"));
        report(routes, excluded, "rate-limit.exclude exempts");
    }

    private void report(AppRoutes routes, List<String> paths, String subject) {
        List<String> unserved =
                paths.stream().filter(path -> !routes.mayServe(path)).toList();
        if (!unserved.isEmpty()) {
            notices.warn(subject + " " + String.join(", ", unserved) + ", where the application has no route."
                    + " Unless a filter answers there, correct the pattern: /api/** covers everything below /api.");
        }
    }
}
