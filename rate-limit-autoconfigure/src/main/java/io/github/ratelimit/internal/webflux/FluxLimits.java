package io.github.ratelimit.internal.webflux;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.internal.adapter.PolicyCache;
import io.github.ratelimit.internal.engine.Limiter;
import io.github.ratelimit.internal.http.RouteKeys;
import io.github.ratelimit.internal.http.WebRules;
import io.github.ratelimit.internal.policy.Addresses;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.KeySpec;
import java.util.Map;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.util.unit.DataSize;

/** What all requests of a WebFlux application share: the rules, and the parts that read requests and write answers. */
public final class FluxLimits {

    /** What any of these policies has a use for. */
    private record Needs(boolean user, boolean outcome) {}

    final WebRules rules;
    final ApplicationContext context;
    final Servers servers;
    final FluxRoutes routes;
    final RouteKeys routeKeys = new RouteKeys();
    final FluxSecurity security;
    final ExchangeRefusals refusals;
    final String sessionCookie;
    final int mostFormBytes;

    private final PolicyCache<Needs> needs;

    FluxLimits(WebRules rules, Servers servers, FluxRoutes routes, ApplicationContext context) {
        this.rules = rules;
        this.needs = new PolicyCache<>(rules.engine, this::needsOf);
        this.context = context;
        this.servers = servers;
        this.routes = routes;
        this.security = FluxSecurity.of(context);
        this.refusals = new ExchangeRefusals(rules.fields, routes, security, context);
        readFilesAhead(rules.engine.addresses());
        Binder settings = Binder.get(context.getEnvironment());
        this.sessionCookie = settings.bind("server.reactive.session.cookie.name", String.class)
                .orElseGet(() -> "SESSION");
        // What Spring's own reader of forms allows.
        this.mostFormBytes = (int) settings.bind("spring.http.codecs.max-in-memory-size", DataSize.class)
                .orElseGet(() -> DataSize.ofKilobytes(256))
                .toBytes();
    }

    /** The first key reads its secret seed, and the first address its parser's messages. Neither may happen on an event loop. */
    private static void readFilesAhead(Addresses addresses) {
        Key unused = Key.of(requireNonNull(addresses.parse("::1")));
    }

    public boolean mayTrustProxies() {
        return servers.mayTrustProxies();
    }

    /** Reading the user may load a session, so it is left alone while only addresses and the like are counted. */
    boolean needsUser() {
        return needs.get().user();
    }

    /** Returns whether a request's outcome may earn a refund, or say something of its credentials. */
    boolean needsOutcome() {
        return needs.get().outcome();
    }

    private Needs needsOf(Map<String, Limiter> limiters) {
        boolean user = rules.engine.partsThatFindClients().contains(KeyPart.USER)
                || limiters.values().stream().anyMatch(FluxLimits::needsUser);
        return new Needs(
                user,
                user
                        || limiters.values().stream()
                                .anyMatch(limiter -> limiter.policy().count() != null));
    }

    private static boolean needsUser(Limiter limiter) {
        KeySpec key = limiter.policy().key();
        return key.has(KeyPart.Source.USER, KeyPart.Source.CLAIM)
                || key.usesApiKey()
                || key.usesToken()
                || limiter.guardsSignIns()
                || limiter.policy().countsFailedLogins();
    }
}
