package io.github.ratelimit.internal.adapter;

import io.github.ratelimit.internal.policy.Address;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.KeyPart;
import org.jspecify.annotations.Nullable;

/** Passes on all that a method's limits ask of a caller. */
public abstract class ForwardingCaller implements Caller {

    private final Caller caller;

    protected ForwardingCaller(Caller caller) {
        this.caller = caller;
    }

    @Override
    public @Nullable String value(KeyPart part) {
        return caller.value(part);
    }

    @Override
    public @Nullable Address address() {
        return caller.address();
    }

    @Override
    public boolean mayBeProxied() {
        return caller.mayBeProxied();
    }

    @Override
    public boolean hasRole(String role) {
        return caller.hasRole(role);
    }

    @Override
    public @Nullable String country() {
        return caller.country();
    }

    @Override
    public boolean isAuthenticatedBy(KeyPart credential) {
        return caller.isAuthenticatedBy(credential);
    }

    @Override
    public Key route() {
        return caller.route();
    }
}
