package io.github.ratelimit.policy;

/**
 * How a request ended.
 *
 * @param authenticationFailed whether Spring Security rejected a login, whatever the status
 */
public record Outcome(int status, boolean authenticationFailed) {

    /** The end of a call that has no response. */
    public static final Outcome NONE = new Outcome(200, false);

    /** Returns whether the application turned the caller's credentials down. */
    public boolean rejected() {
        return status == 401 || status == 403;
    }
}
