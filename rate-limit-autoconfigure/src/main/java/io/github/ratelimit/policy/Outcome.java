package io.github.ratelimit.policy;

/**
 * How a request ended.
 *
 * @param authenticationFailed whether Spring Security rejected a login, whatever the status
 * @param sentToLogin whether a filter redirected the request before it got past authentication
 */
public record Outcome(int status, boolean authenticationFailed, boolean sentToLogin) {

    public Outcome(int status, boolean authenticationFailed) {
        this(status, authenticationFailed, false);
    }

    /** The end of a call that has no response. */
    public static final Outcome NONE = new Outcome(200, false);

    /** Returns whether the application turned the caller's credentials down. */
    public boolean rejected() {
        return status == 401 || status == 403 || sentToLogin;
    }

    /** Returns whether the application served the request, which proves its credentials. */
    public boolean accepted() {
        return status < 400 && !sentToLogin;
    }
}
