package io.github.ratelimit.internal.http;

import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.Names;
import io.github.ratelimit.internal.policy.SignIn;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads key parts from a request. Whatever is malformed is missing, and so falls back to the client address. */
public abstract class HttpCaller extends HeaderCaller {

    /** The headers that Spring binds to no model attribute. */
    private static final Set<String> NEVER_BOUND = Set.of(
            "accept",
            "authorization",
            "connection",
            "cookie",
            "from",
            "host",
            "origin",
            "priority",
            "range",
            "referer",
            "upgrade");

    private final WebRules rules;

    protected HttpCaller(WebRules rules) {
        super(rules.properties);
        this.rules = rules;
    }

    protected abstract List<String> headerNames();

    protected abstract @Nullable String cookie(String name);

    /** Returns a query or form field, or null. */
    protected abstract @Nullable String field(String name);

    protected abstract @Nullable String pathVariable(String name);

    /** Returns what the key resolver of this name says. */
    protected abstract @Nullable String resolved(String bean);

    protected abstract String method();

    /** Returns the template of the route that serves the request, or null. */
    protected abstract @Nullable String template();

    /** Returns whether authentication has yet to see the request. */
    protected abstract boolean isAheadOfAuthentication();

    /** Returns whether one of Spring Security's filters would take the request for a login, as from a form. */
    protected abstract boolean isLoginForm();

    protected abstract @Nullable String requestedSessionId();

    /** Returns whether the user may come from a session, whatever other credentials the request shows. */
    protected abstract boolean mayBeSignedInBySession();

    @Override
    public final @Nullable String value(KeyPart part) {
        try {
            return super.value(part);
        } catch (Exception e) {
            if (part.source() == KeyPart.Source.BEAN) {
                rules.onKeyResolverFailure(part.name(), e);
            }
            return null;
        }
    }

    @Override
    protected final @Nullable String ownValue(KeyPart part) {
        return switch (part.source()) {
            case ENDPOINT -> Endpoints.name(method(), template());
            case COOKIE -> cookie(part.name());
            case PARAM -> parameter(part.name());
            case PATH -> pathVariable(part.name());
            case BEAN -> resolved(part.name());
            case API_KEY, HEADER, TOKEN, USER, CLAIM, IP, CLIENT, GLOBAL, EXPRESSION -> null;
        };
    }

    private @Nullable String parameter(String name) {
        String value = field(name);
        return value != null ? value : boundInstead(name);
    }

    /** Returns what Spring would bind in place of a missing field. Otherwise that would be a way around its key. */
    private @Nullable String boundInstead(String name) {
        Stream<String> headers = headerNames().stream()
                .filter(header -> Names.same(header, name) && !NEVER_BOUND.contains(header.toLowerCase(Locale.ROOT)))
                .map(this::header);
        return Stream.concat(Stream.of(name + "[]", "!" + name).map(this::field), headers)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    @Override
    public final @Nullable SignIn signIn() {
        if (!isAheadOfAuthentication()) {
            return null;
        }
        return !method().equals("GET") && isLoginForm()
                ? SignIn.LOGIN_FORM
                : SignIns.shown(this::header, rules.properties.apiKeyHeader(), this::requestedSessionId);
    }

    @Override
    public final boolean isAuthenticatedBy(SignIn signIn) {
        return SignIns.authenticated(signIn, principal(), this::mayBeSignedInBySession);
    }
}
