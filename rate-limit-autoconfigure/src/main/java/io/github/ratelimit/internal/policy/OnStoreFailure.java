package io.github.ratelimit.internal.policy;

/** What a policy does while a shared store does not answer. */
public enum OnStoreFailure {
    /** Each node grants its part of what a client has left. */
    SHARE,
    /** Each node enforces the whole limit by itself. */
    LOCAL,
    /** Lets every request through. */
    ALLOW,
    /** Answers 503. */
    DENY
}
