package io.github.ratelimit.internal.webflux;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.engine.Limiter;
import io.github.ratelimit.internal.engine.PermitRequest;
import io.github.ratelimit.internal.engine.Stage;
import io.github.ratelimit.internal.http.CredentialHints;
import io.github.ratelimit.internal.http.HeaderLines;
import io.github.ratelimit.internal.http.HttpCaller;
import io.github.ratelimit.internal.http.RequestSource;
import io.github.ratelimit.internal.policy.FilterStage;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.security.ReactiveUsers;
import io.github.ratelimit.internal.security.Users;
import java.security.Principal;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpCookie;
import org.springframework.http.server.reactive.ServerHttpRequest;
import reactor.core.publisher.Mono;

/** Reads a WebFlux request. The engine reads a caller synchronously, so what takes time is {@linkplain #load loaded} first. */
final class ExchangeCaller extends HttpCaller {

    final LimitedExchange limited;

    private final Arrival arrival;

    private volatile @Nullable RequestSource source;
    private volatile @Nullable Principal user;
    private volatile @Nullable LoadedKeys keys;
    private volatile boolean routed;
    private volatile boolean signedInSession;

    ExchangeCaller(LimitedExchange limited, Arrival arrival) {
        super(limited.web.rules);
        this.limited = limited;
        this.arrival = arrival;
    }

    /** Loads what these policies will read at a stage. Returns null if all of it is at hand. */
    @Nullable
    Mono<Void> load(Stage stage, List<PermitRequest> requests) {
        // A gateway's own filter may sign a user in after the last WebFilter.
        Mono<Void> loading = stage != Stage.BEFORE_AUTH && user == null && limited.web.needsUser() ? loadUser() : null;
        for (int i = 0; i < requests.size(); i++) {
            Limiter limiter = requests.get(i).limiter();
            if (stage == Stage.BEFORE_AUTH && limiter.stage() == FilterStage.AFTER_AUTH) {
                // Its key is not read yet. But it guards sign-ins by now, and leaves a signed-in session alone.
                loading = limiter.guardsSignIns() ? both(loading, loadSession()) : loading;
                continue;
            }
            for (KeyPart part : requests.get(i).key().parts()) {
                if (LoadedKeys.takesTime(part)) {
                    loading = both(loading, keys().load(part, limiter.policy()));
                }
            }
        }
        return loading;
    }

    private static @Nullable Mono<Void> both(@Nullable Mono<Void> first, @Nullable Mono<Void> second) {
        return first == null ? second : second == null ? first : first.then(second);
    }

    private @Nullable Mono<Void> loadUser() {
        Mono<Principal> ofExchange = limited.exchange().getPrincipal();
        Mono<Principal> ofContext = ReactiveUsers.in(limited.context());
        if (ofContext == null && ofExchange.equals(Mono.empty())) {
            return null;
        }
        return ofExchange
                .filter(Users::isAuthenticated)
                .switchIfEmpty(requireNonNullElse(ofContext, Mono.empty()))
                .doOnNext(this::onUser)
                .then();
    }

    private void onUser(Principal authenticated) {
        user = authenticated;
        limited.ending.onSignedIn();
    }

    private @Nullable Mono<Void> loadSession() {
        return !method().equals("GET") || requestedSessionId() == null
                ? null
                : limited.exchange()
                        .getSession()
                        .doOnNext(session -> signedInSession = FluxSecurity.isSignedIn(session))
                        .then();
    }

    private LoadedKeys keys() {
        LoadedKeys loaded = keys;
        if (loaded == null) {
            loaded = new LoadedKeys(limited, arrival);
            keys = loaded;
        }
        return loaded;
    }

    void onRouted() {
        routed = true;
    }

    /** Returns whether the request has a field that may hold a credential. */
    boolean mayHaveCredentials() {
        return CredentialHints.anyIn(
                headerNames(),
                this::header,
                request().getURI().getRawQuery(),
                limited.web.rules.properties.apiKeyHeader(),
                () -> limited.web.security.hasCustomFilter(limited.exchange()));
    }

    private ServerHttpRequest request() {
        return limited.exchange().getRequest();
    }

    @Override
    protected @Nullable String header(String name) {
        return request().getHeaders().getFirst(name);
    }

    @Override
    protected List<String> headerLines(String name) {
        return HeaderLines.of(request().getHeaders(), name);
    }

    @Override
    protected List<String> headerNames() {
        return HeaderLines.names(request().getHeaders());
    }

    @Override
    protected @Nullable String cookie(String name) {
        HttpCookie cookie = request().getCookies().getFirst(name);
        return cookie == null ? null : cookie.getValue();
    }

    @Override
    protected @Nullable String field(String name) {
        return keys().field(name);
    }

    @Override
    protected @Nullable String pathVariable(String name) {
        return FluxRoutes.variables(limited.exchange()).get(name);
    }

    @Override
    protected @Nullable String resolved(String bean) {
        return keys().resolved(bean);
    }

    @Override
    protected String method() {
        return request().getMethod().name();
    }

    @Override
    protected @Nullable String template() {
        return FluxRoutes.template(routed ? limited.exchange() : limited.web.routes.tryOut(limited.exchange()));
    }

    @Override
    protected @Nullable Principal principal() {
        return user;
    }

    @Override
    protected RequestSource source() {
        RequestSource known = source;
        if (known == null) {
            known = limited.web.servers.sourceOf(arrival);
            source = known;
        }
        return known;
    }

    @Override
    protected boolean isAheadOfAuthentication() {
        return !limited.ending.isPastAuthentication();
    }

    @Override
    protected boolean isLoginForm() {
        return limited.web.security.isLoginForm(limited.exchange());
    }

    @Override
    protected @Nullable String requestedSessionId() {
        return cookie(limited.web.sessionCookie);
    }

    @Override
    protected boolean mayBeSignedInBySession() {
        return requestedSessionId() != null && !limited.ending.hasCheckedCredentials();
    }

    @Override
    public boolean mayBeProxied() {
        return source().mayBeProxied(arrival.request.getHeaders()::getFirst);
    }

    @Override
    public boolean isProbe() {
        return limited.scope.isProbe();
    }

    @Override
    public boolean hasRole(String role) {
        return Users.hasRole(user, role);
    }

    @Override
    public boolean readsInSignedInSession() {
        return signedInSession;
    }

    @Override
    public Key route() {
        return limited.web.routeKeys.of(method(), request().getPath().value(), this::template);
    }
}
