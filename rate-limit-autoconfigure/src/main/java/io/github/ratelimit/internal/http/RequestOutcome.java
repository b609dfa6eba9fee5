package io.github.ratelimit.internal.http;

import io.github.ratelimit.internal.adapter.HttpStatuses;
import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.policy.Outcome;
import org.jspecify.annotations.Nullable;

/** Gathers what happens to one request, and closes its lease with the {@link Outcome}. Each web stack supplies the events. */
public abstract class RequestOutcome {

    public final AppAnswer answer = new AppAnswer();
    public final LoginResult login = new LoginResult();

    protected final Lease lease;

    private Outcome.Answerer answeredBy = Outcome.Answerer.FILTER;

    /** The route whose latency this request measures, or null if its caller had a say in how long it took. */
    private @Nullable String route = "";

    /** Whether the request's status is its caller's doing, whatever that status is. */
    private boolean callersFault;

    private boolean pastAuthentication;

    protected RequestOutcome(Lease lease) {
        this.lease = lease;
    }

    /** Returns whether a gate or a circuit breaker will ask what the request says of the application. */
    protected final boolean isMeasured() {
        return lease.hasCheckpoint();
    }

    public final void onPastAuthentication() {
        pastAuthentication = true;
        if (answeredBy == Outcome.Answerer.FILTER) {
            answeredBy = Outcome.Answerer.FRAMEWORK;
        }
    }

    public final boolean isPastAuthentication() {
        return pastAuthentication;
    }

    public final void onHandlerRan() {
        answeredBy = Outcome.Answerer.HANDLER;
    }

    protected final boolean isAnsweredBy(Outcome.Answerer answerer) {
        return answeredBy == answerer;
    }

    /** Notes that the answer is a refusal, which says nothing of the application's health or its latency. */
    public final void onRefusal() {
        onCallersFault();
        onCallersPace();
    }

    protected final void onCallersFault() {
        callersFault = true;
    }

    /** Notes that the caller had a say in how long the request took. */
    protected final void onCallersPace() {
        route = null;
    }

    protected final void onRouted(@Nullable String template) {
        if (route != null && template != null) {
            route = template;
        }
    }

    /** Returns whether a filter has answered in a way that would count against the request's credentials, were it a redirect. */
    protected final boolean mayBeSentToLogin() {
        return answeredBy == Outcome.Answerer.FILTER && lease.checksCredentials() && login.get() == Outcome.Login.NONE;
    }

    /** A filter that only moves the request, as to HTTPS, has not looked at its credentials. */
    protected final void onFilterRedirect(@Nullable String location, String askedPath) {
        if (location != null && Redirects.leadsToSameResource(location, askedPath)) {
            answeredBy = Outcome.Answerer.FRAMEWORK;
        }
    }

    protected final void beginStream(int status) {
        answer.onStream(status);
        lease.beginStream(HttpStatuses.outcomeOf(status, answeredBy, login.get()));
    }

    /** Closes the lease with the status that the application chose. */
    protected final void closeLease(int status) {
        // A catch-all exception handler answers 500 to a bad request too.
        Outcome.Health health = callersFault ? Outcome.Health.UNTOLD : HttpStatuses.healthOf(status);
        // A time-out is a failure to a circuit breaker.
        // But the handler may well finish its work, so it earns no refund.
        int decided = answer.timedOut() && status >= 500 ? HttpStatuses.UNKNOWN : status;
        lease.close(HttpStatuses.outcomeOf(decided, answeredBy, login.get())
                .withHealth(health, status == HttpStatuses.UNKNOWN ? null : route));
    }
}
