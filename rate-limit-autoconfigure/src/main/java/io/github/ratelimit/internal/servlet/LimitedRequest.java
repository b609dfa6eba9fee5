package io.github.ratelimit.internal.servlet;

import static io.github.ratelimit.internal.adapter.BlockingWaiter.await;

import io.github.ratelimit.Usage;
import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.engine.PermitRequest;
import io.github.ratelimit.internal.engine.Refusal;
import io.github.ratelimit.internal.engine.Stage;
import io.github.ratelimit.internal.http.RequestScope;
import io.github.ratelimit.internal.http.RequestSource;
import io.github.ratelimit.internal.policy.Caller;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.cors.CorsUtils;

/** One servlet request's {@link Lease}, over all of its dispatches. It admits the lease at each stage, and writes the headers. */
final class LimitedRequest {

    static final String ATTRIBUTE = LimitedRequest.class.getName();

    final Lease lease;
    final RequestEnding ending;

    final WebLimits web;
    private final HttpServletRequest request;
    final HttpServletResponse response;
    private final RequestScope scope;

    /** Whether a browser may hide the response's headers from the script that asked. */
    private final boolean hasOrigin;

    private @Nullable RequestSource source;

    /** The policies that cover the current dispatch. */
    private List<PermitRequest> matched = List.of();

    private @Nullable RuntimeException unreadableFields;
    private boolean watchesWrites;

    LimitedRequest(WebLimits web, HttpServletRequest request, HttpServletResponse response) {
        this.web = web;
        this.request = request;
        this.response = response;
        this.hasOrigin = request.getHeader(HttpHeaders.ORIGIN) != null;
        boolean preflight = hasOrigin && CorsUtils.isPreFlightRequest(request);
        this.scope = new RequestScope(web.rules, request.getMethod(), web.mvc.pathsOf(request), preflight, web.waiter);
        this.lease = scope.lease;
        this.ending = new RequestEnding(web, request, response, lease);
        request.setAttribute(ATTRIBUTE, this);
    }

    static @Nullable LimitedRequest of(ServletRequest request) {
        return (LimitedRequest) request.getAttribute(ATTRIBUTE);
    }

    static @Nullable LimitedRequest ofThisThread() {
        return RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes attributes
                ? of(attributes.getRequest())
                : null;
    }

    RequestSource source() {
        if (source == null) {
            source = web.addresses.resolve(request);
        }
        return source;
    }

    /** Finds the policies of this dispatch, and meets those that run ahead of authentication. */
    @Nullable
    Refusal admitBeforeAuthentication(HttpServletRequest dispatched) {
        matched = dispatched.getDispatcherType() == DispatcherType.REQUEST
                ? scope.policies(dispatched::getHeader)
                : scope.policies(dispatched::getHeader, dispatched.getMethod(), web.mvc.pathsOf(dispatched));
        if (matched.isEmpty()) {
            return null;
        }
        for (PermitRequest each : matched) {
            if (each.policy().countsFailedLogins()
                    || (each.limiter().guardsSignIns() && dispatched.getMethod().equals("POST"))) {
                ending.watchLogin();
            }
        }
        return admit(Stage.BEFORE_AUTH, new ServletCaller(web, this, dispatched, false), matched);
    }

    /** Meets the policies of this dispatch that need to know the user, and then the overload gate. */
    @Nullable
    Refusal admitAfterAuthentication(HttpServletRequest authenticated) {
        ending.onPastAuthentication();
        // Only where it matters, as reading the principal may load the session.
        if (ending.watchesLogin()
                && matched.stream().anyMatch(each -> each.policy().countsFailedLogins())
                && SpringSecurity.principal(authenticated) != null) {
            ending.login.onSuccess();
        }
        return admit(Stage.AFTER_AUTH, new ServletCaller(web, this, authenticated, false), matched);
    }

    /** Returns this request as a handler sees it. */
    ActiveRequest atHandler(HttpServletRequest routed) {
        Caller caller = new ServletCaller(web, this, routed, true);
        return new ActiveRequest() {
            @Override
            public Caller caller() {
                return caller;
            }

            @Override
            public Lease lease() {
                return lease;
            }

            @Override
            public CompletableFuture<@Nullable Refusal> admit(List<PermitRequest> requests) {
                if (scope.isExempt() || lease.isClosed()) {
                    return Lease.ADMITTED;
                }
                Refusal refusal = LimitedRequest.this.admit(Stage.METHOD, caller, requests);
                if (refusal == null && unreadableFields != null) {
                    throw unreadableFields;
                }
                return CompletableFuture.completedFuture(refusal);
            }
        };
    }

    private @Nullable Refusal admit(Stage stage, Caller caller, List<PermitRequest> requests) {
        if (lease.isClosed()) {
            // The caller has left, and the container still runs the rest of its dispatch.
            return null;
        }
        int passed = lease.policiesPassed();
        Refusal refusal = await(lease.admit(stage, caller, requests));
        if (refusal == null && lease.policiesPassed() > passed) {
            writeHeaders();
        }
        if (refusal == null && ClientAddresses.JETTY && !watchesWrites && lease.holdsPlaces()) {
            watchesWrites = true;
            Jetty.onWriteFailure(ClientAddresses.unwrap(request), ending::onWriteFailure);
        }
        return refusal;
    }

    void writeHeaders() {
        if (!lease.wasRefused() && web.headers.write(response, lease.reports()) && hasOrigin) {
            web.headers.expose(response);
        }
    }

    boolean isProbe() {
        return scope.isProbe();
    }

    List<Usage> usage(String policy, HttpServletRequest routed) {
        return await(scope.usage(policy, new ServletCaller(web, this, routed, true)));
    }

    void reset(String policy, HttpServletRequest routed) {
        await(scope.reset(policy, new ServletCaller(web, this, routed, true)));
    }

    /** Notes that the request's fields cannot be read. It is counted by its address. */
    void onUnreadableFields(RuntimeException failure) {
        unreadableFields = failure;
    }

    /** Returns the request to pass down the filter chain. */
    HttpServletRequest forApplication(HttpServletRequest dispatched) {
        return unreadableFields == null ? dispatched : new UnreadableFields(dispatched, unreadableFields);
    }

    /** Returns the response to pass down the filter chain. */
    HttpServletResponse forApplication(HttpServletResponse dispatched) {
        return hasOrigin ? web.headers.keepExposed(dispatched) : dispatched;
    }
}
