package io.github.ratelimit.internal.http;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.Usage;
import io.github.ratelimit.internal.engine.KeyControls;
import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.engine.Limiter;
import io.github.ratelimit.internal.engine.PermitRequest;
import io.github.ratelimit.internal.engine.Subject;
import io.github.ratelimit.internal.engine.Waiter;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.KeyPart;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.springframework.http.HttpHeaders;

/** Which policies cover one request, and the {@link Lease} that holds what it takes from them. */
public final class RequestScope {

    public final Lease lease;

    private final WebRules rules;
    private final PolicyRoutes routes;
    private final RequestPaths asked;
    private final PolicyRoutes.Match match;
    private final boolean probe;

    public RequestScope(WebRules rules, String method, RequestPaths asked, boolean preflight, Waiter waiter) {
        this.rules = rules;
        this.routes = rules.routes();
        this.asked = asked;
        this.match = routes.match(method, asked);
        this.probe = preflight || match.probe();
        this.lease = new Lease(rules.engine, waiter, isExempt() ? null : rules.overload.newCheckpoint());
    }

    /** Returns whether this is a CORS preflight or a health probe. */
    public boolean isProbe() {
        return probe;
    }

    /** Returns whether annotations and gates leave the request alone. */
    public boolean isExempt() {
        return probe || match.excluded();
    }

    /** Returns the policies whose paths cover the request as it was asked. */
    public List<PermitRequest> policies(RequestHeaders headers) {
        return meetsPolicies(headers) ? match.hits() : List.of();
    }

    /** Returns the policies whose paths cover a later dispatch of the request, such as a forward. */
    public List<PermitRequest> policies(RequestHeaders headers, String method, RequestPaths dispatched) {
        return meetsPolicies(headers) ? routes.hits(method, dispatched, asked) : List.of();
    }

    /** A probe meets them only with credentials, as it would otherwise be a way to guess those. */
    private boolean meetsPolicies(RequestHeaders headers) {
        return !match.excluded()
                && lease.isOpen()
                && (!probe
                        || headers.first(HttpHeaders.AUTHORIZATION) != null
                        || headers.first(rules.properties.apiKeyHeader()) != null);
    }

    /** Completes with what the request's caller has used under a policy. */
    public CompletableFuture<List<Usage>> usage(String policy, Caller caller) {
        Limiter limiter = rules.engine.limiter(policy);
        return hasNoKeyUnder(limiter)
                ? completedFuture(List.of())
                : lease.subjectUnder(limiter, caller).thenCompose(Subject::usage);
    }

    /** Forgets the rates, and lifts the ban, of the request's caller under a policy. */
    public CompletableFuture<Void> reset(String policy, Caller caller) {
        Limiter limiter = rules.engine.limiter(policy);
        return hasNoKeyUnder(limiter)
                ? completedFuture(null)
                : lease.subjectUnder(limiter, caller)
                        .thenCompose(subject -> subject.reset(false, KeyControls.Reach.KEY));
    }

    /** The settings may keep an annotation from working out its key. That must not make its handler throw. */
    private boolean hasNoKeyUnder(Limiter limiter) {
        return (isExempt() || !limiter.policy().enabled())
                && limiter.policy().key().has(KeyPart.Source.EXPRESSION);
    }
}
