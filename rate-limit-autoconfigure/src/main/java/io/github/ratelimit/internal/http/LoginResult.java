package io.github.ratelimit.internal.http;

import io.github.ratelimit.internal.policy.Outcome;
import io.github.ratelimit.internal.security.SecurityFailures;
import java.util.function.BooleanSupplier;

/** What Spring Security made of one request's login, which its status does not show: a form login always redirects. */
public final class LoginResult {

    private Outcome.Login login = Outcome.Login.NONE;

    public void onSuccess() {
        note(Outcome.Login.SUCCEEDED);
    }

    public void onFailure(Throwable failure) {
        note(SecurityFailures.isServiceFault(failure) ? Outcome.Login.UNAVAILABLE : Outcome.Login.FAILED);
    }

    /** Spring Security has denied access. To a request that showed no credentials, its answer is only a challenge. */
    public void onAccessDenied(BooleanSupplier mayHaveCredentials) {
        if (login == Outcome.Login.NONE && !mayHaveCredentials.getAsBoolean()) {
            note(Outcome.Login.CHALLENGED);
        }
    }

    /** One request may try several credentials. The worst result stands, so that a good one hides no guess. */
    private synchronized void note(Outcome.Login result) {
        login = result.compareTo(login) > 0 ? result : login;
    }

    public Outcome.Login get() {
        return login;
    }
}
