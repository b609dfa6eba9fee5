package io.github.ratelimit.internal.adapter;

import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.policy.Address;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.KeyPart;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A copy of what limits may ask about a caller, for work that outlives its request. A container reuses a request that has ended. */
public final class CallerSnapshot implements Caller {

    private final Map<KeyPart, String> values = new HashMap<>();
    private final Set<KeyPart> authenticatedBy = new HashSet<>();
    private final Set<String> roles = new HashSet<>();
    private final @Nullable Address address;
    private final @Nullable String country;
    private final boolean mayBeProxied;
    private final Key route;

    /** Copies these parts of keys, and what finds the caller's client. So it keeps no credential that nothing would read. */
    public CallerSnapshot(Caller caller, Collection<KeyPart> parts, Engine engine) {
        parts.forEach(part -> copy(caller, part.source() == KeyPart.Source.CLIENT ? KeyPart.API_KEY : part));
        engine.partsThatFindClients().forEach(part -> copy(caller, part));
        for (String role : engine.rolesOfClients()) {
            if (caller.hasRole(role)) {
                roles.add(role);
            }
        }
        this.address = caller.address();
        this.country = caller.country();
        this.mayBeProxied = caller.mayBeProxied();
        this.route =
                values.containsKey(KeyPart.API_KEY) || values.containsKey(KeyPart.TOKEN) ? caller.route() : Key.GLOBAL;
    }

    private void copy(Caller caller, KeyPart part) {
        String value = caller.value(part);
        if (value != null) {
            values.put(part, value);
            if ((part.equals(KeyPart.API_KEY) || part.equals(KeyPart.TOKEN)) && caller.isAuthenticatedBy(part)) {
                authenticatedBy.add(part);
            }
        }
    }

    /** Drops the user with its claims and roles, before this is shared with another thread. */
    public CallerSnapshot forgetUser() {
        values.keySet().removeIf(part -> part.source() == KeyPart.Source.USER || part.source() == KeyPart.Source.CLAIM);
        roles.clear();
        return this;
    }

    @Override
    public @Nullable String value(KeyPart part) {
        return values.get(part);
    }

    @Override
    public @Nullable Address address() {
        return address;
    }

    @Override
    public boolean mayBeProxied() {
        return mayBeProxied;
    }

    @Override
    public boolean hasRole(String role) {
        return roles.contains(role);
    }

    @Override
    public @Nullable String country() {
        return country;
    }

    @Override
    public boolean isAuthenticatedBy(KeyPart credential) {
        return authenticatedBy.contains(credential);
    }

    @Override
    public Key route() {
        return route;
    }
}
