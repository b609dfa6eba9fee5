package io.github.ratelimit.internal.http;

import io.github.ratelimit.internal.adapter.PolicyCache;
import io.github.ratelimit.internal.config.RateLimitProperties;
import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.engine.Limiter;
import io.github.ratelimit.internal.engine.PermitRequest;
import io.github.ratelimit.internal.overload.Overload;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.KeyValues;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.springframework.core.env.Environment;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.util.pattern.PathPatternParser;

/** What all requests share on either web stack: the routes of the policies in force, and the header fields. */
public final class WebRules {
    private static final System.Logger LOG = System.getLogger(WebRules.class.getName());

    /** How the application's web stack reads paths. It is asked only once its handler mappings exist. */
    public record Routing(PathPatternParser parser, RoutePattern.Versions versions) {}

    public final Engine engine;
    public final RateLimitProperties properties;
    public final RateLimitHeaders fields;

    final Overload overload;

    private final List<String> probes;
    private final SingletonSupplier<Routing> routing;
    private final Set<String> failedResolvers = ConcurrentHashMap.newKeySet();
    private final PolicyCache<PolicyRoutes> routes;

    public WebRules(
            Engine engine,
            Overload overload,
            RateLimitSettings settings,
            Environment environment,
            Supplier<Routing> routing) {
        settings.verify(
                "", () -> PathPatterns.check("exclude", settings.properties().exclude()));
        this.engine = engine;
        this.overload = overload;
        this.properties = settings.properties();
        this.fields = new RateLimitHeaders(properties.headers());
        this.probes = HealthProbes.paths(environment);
        this.routing = SingletonSupplier.of(routing);
        this.routes = new PolicyCache<>(engine, this::routesOf);
    }

    /** Returns the routes of the policies in force. */
    public PolicyRoutes routes() {
        return routes.get();
    }

    private PolicyRoutes routesOf(Map<String, Limiter> limiters) {
        Routing stack = routing.obtain();
        return new PolicyRoutes(limiters, properties.exclude(), probes, stack.parser(), stack.versions());
    }

    /** Returns what the policy that a gateway's route names asks of a request. */
    public List<PermitRequest> permitsOfRoute(String policy, Map<String, ?> pathVariables) {
        Limiter limiter = engine.limiter(policy);
        KeyValues values =
                KeyValues.with(KeyPart.Source.PATH, part -> Objects.toString(pathVariables.get(part.name()), null));
        return limiter.policy().enabled() ? List.of(limiter.request().withValues(values)) : List.of();
    }

    public void onKeyResolverFailure(String name, Throwable failure) {
        if (failedResolvers.add(name)) {
            // Not the exception's message, which may quote a credential.
            LOG.log(
                    System.Logger.Level.WARNING,
                    "The KeyResolver '" + name + "' threw " + failure.getClass().getName()
                            + ". Such requests are counted by client address. This is logged once.");
        }
    }
}
