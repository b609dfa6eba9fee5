package io.github.ratelimit.internal.servlet;

import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.http.CredentialHints;
import io.github.ratelimit.internal.http.RequestOutcome;
import io.github.ratelimit.internal.policy.Outcome;
import io.github.ratelimit.internal.security.SecurityFailures;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Collections;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.web.context.request.async.AsyncRequestTimeoutException;

/**
 * Ends one request, once, however the container reports its end: it works out the {@link Outcome}, and closes the lease
 * with it.
 *
 * <p>Dispatches run one after another. Other threads end the request only while it is suspended, and suspending it publishes
 * what the dispatches noted.
 */
final class RequestEnding extends RequestOutcome implements AsyncListener {

    private static final String DISPATCHER_SERVLET_RAN = "org.springframework.web.servlet.DispatcherServlet.CONTEXT";

    private final WebLimits web;
    private final HttpServletRequest request;
    private final HttpServletResponse response;

    /** Whether the dispatch has returned, and the response is still to come. */
    private volatile boolean suspended;

    private volatile boolean writeFailed;

    private boolean listening;

    private boolean watchesLogin;
    private @Nullable Object earlierLoginFailure;

    RequestEnding(WebLimits web, HttpServletRequest request, HttpServletResponse response, Lease lease) {
        super(lease);
        this.web = web;
        this.request = request;
        this.response = response;
    }

    /** An authentication manager that publishes no events still leaves its exception in the session. */
    void watchLogin() {
        if (!watchesLogin) {
            watchesLogin = true;
            earlierLoginFailure = SpringSecurity.lastLoginFailure(request);
        }
    }

    boolean watchesLogin() {
        return watchesLogin;
    }

    void onDispatch() {
        resume();
        answer.forgetReturnedStatus();
    }

    void onAccessDenied() {
        // Only failed-login policies and guesses ask whether it was a challenge.
        if (watchesLogin || lease.checksCredentials()) {
            login.onAccessDenied(() -> CredentialHints.anyIn(
                    Collections.list(request.getHeaderNames()),
                    request::getHeader,
                    request.getQueryString(),
                    web.rules.properties.apiKeyHeader(),
                    () -> SpringSecurity.hasCustomFilter(web.context, request)));
        }
    }

    /** Notes an exception. One that the caller brought about says nothing of the application's health. */
    void onFailure(Throwable failure) {
        if (!answer.keepReturnedStatus()) {
            judge(failure);
        }
        if (SecurityFailures.isLoginFailure(failure)) {
            login.onFailure(failure);
        } else if (SecurityFailures.isRuleVerdict(failure)) {
            onAccessDenied();
        }
        if (isMeasured()) {
            boolean unreadable = CallerFaults.isUnreadable(failure);
            if (unreadable || CallerFaults.isHangUp(failure)) {
                onCallersPace();
            }
            if (!answer.isFinal() && (unreadable || CallerFaults.isUnfit(failure))) {
                onCallersFault();
            }
        }
    }

    /** Works out what an exception means for the status, when no handler has returned one. */
    private void judge(Throwable failure) {
        if (failure instanceof AsyncRequestTimeoutException) {
            if (response.isCommitted()) {
                answer.fixStatus(response.getStatus());
            }
        } else if (failure instanceof HttpMessageNotReadableException) {
            // The handler has not run, so whatever the application answers is the outcome.
            return;
        } else if (CallerFaults.isHangUp(failure) || (response.isCommitted() && !canFlush())) {
            answer.onCallerLeft();
        } else {
            answer.onOwnFailure(failure, response.isCommitted(), response.getStatus());
        }
    }

    /** An application that fails to write to a caller who has left may throw any exception of its own. */
    private boolean canFlush() {
        try {
            response.flushBuffer();
            return true;
        } catch (IOException | IllegalStateException gone) {
            return false;
        }
    }

    /** Ends the request at the end of a dispatch, unless its response is still to come. */
    void onDispatchEnded(HttpServletRequest request, boolean threw) {
        if (request.getDispatcherType() == DispatcherType.REQUEST) {
            noteFirstDispatch(request);
        }
        if (threw || !request.isAsyncStarted()) {
            complete(threw);
        } else if (!lease.isClosed()) {
            suspend(request);
        }
    }

    private void noteFirstDispatch(HttpServletRequest request) {
        if (isMeasured()) {
            onRouted(MvcRoutes.template(request));
        }
        if (watchesLogin
                && SpringSecurity.lastLoginFailure(this.request) instanceof Throwable failure
                && !failure.equals(earlierLoginFailure)) {
            login.onFailure(failure);
        }
        // Any servlet but Spring MVC's is a handler of the application's. HttpServlet answers OPTIONS by itself.
        if (isAnsweredBy(Outcome.Answerer.FRAMEWORK)
                && lease.checksCredentials()
                && request.getAttribute(DISPATCHER_SERVLET_RAN) == null
                && !request.getMethod().equals("OPTIONS")) {
            onHandlerRan();
        }
        if (mayBeSentToLogin()) {
            onFilterRedirect(response.getHeader(HttpHeaders.LOCATION), request.getRequestURI());
        }
    }

    private void suspend(HttpServletRequest request) {
        answer.forgetReturnedStatus();
        try {
            boolean begun = response.isCommitted();
            if (begun) {
                beginStream(response.getStatus());
            } else if (MvcRoutes.streams(request)) {
                answer.onStream(response.getStatus());
                lease.expectStream();
            }
            AsyncContext context = request.getAsyncContext();
            web.suspended.add(this, context);
            suspended = true;
            if (!listening) {
                listening = true;
                context.addListener(this);
            }
        } catch (IllegalStateException alreadyOver) {
            abandon();
        }
        if (writeFailed) {
            abandon();
        }
    }

    private void resume() {
        if (suspended) {
            suspended = false;
            web.suspended.remove(this);
        }
    }

    /** Jetty never completes a suspended request whose caller hung up during a write from another thread. */
    void onWriteFailure() {
        writeFailed = true;
        onCallersPace();
        if (suspended) {
            abandon();
        }
    }

    /** Ends a request whose response is complete. */
    void complete(boolean threw) {
        if (!lease.isClosed()) {
            end(answer.status(response.getStatus(), threw));
        }
    }

    /** Ends a request whose caller has left. Its response may serve another request by now, so it is not read. */
    void abandon() {
        onCallersPace();
        end(answer.statusWithoutResponse());
    }

    private void end(int status) {
        resume();
        closeLease(status);
    }

    @Override
    public void onComplete(AsyncEvent event) {
        complete(false);
    }

    /** Tomcat may send no onComplete after this. */
    @Override
    public void onError(AsyncEvent event) {
        abandon();
    }

    @Override
    public void onTimeout(AsyncEvent event) {
        answer.onTimeout();
    }

    @Override
    public void onStartAsync(AsyncEvent event) {
        event.getAsyncContext().addListener(this);
    }
}
