package io.github.ratelimit.engine;

import io.github.ratelimit.policy.Address;
import io.github.ratelimit.policy.Caller;
import io.github.ratelimit.policy.Key;
import io.github.ratelimit.policy.KeyPart;
import io.github.ratelimit.policy.Outcome;
import org.jspecify.annotations.Nullable;

/**
 * An API key or token that a request shows to one policy. Each new one would get a fresh allowance, so until the
 * application has accepted it, it is also charged to the caller's address; that charge stays if the answer is 401 or 403.
 */
final class Credential {

    final Limiter limiter;
    private final Address address;
    private final long digest;
    private final boolean proven;

    private Credential(Limiter limiter, Address address, String text, boolean listed) {
        AcceptedCredentials accepted = limiter.engine.accepted;
        this.limiter = limiter;
        this.address = address;
        this.digest = accepted.digest(limiter.policy().name(), text);
        this.proven = listed || accepted.contains(digest);
    }

    /** Returns null if the request shows nothing that its key, or a look-up of its client, depends on. */
    static @Nullable Credential of(Demand demand) {
        Clients clients = demand.limiter().engine.clients;
        Caller caller = demand.caller();
        String apiKey = demand.key().usesApiKey() || clients.hasResolver() ? caller.value(KeyPart.API_KEY) : null;
        String token = demand.key().usesToken() ? caller.value(KeyPart.TOKEN) : null;
        Address address = apiKey == null && token == null ? null : caller.address();
        if (address == null) {
            return null;
        }
        boolean listed = token == null && apiKey != null && clients.listsApiKey(apiKey);
        return new Credential(demand.limiter(), address, apiKey + "\n" + token, listed);
    }

    boolean proven() {
        return proven;
    }

    Charge openGuard() {
        return limiter.openGuard(new Key(KeyPart.IP.kind(), address.key()));
    }

    /** Learns from the application's answer. */
    void close(Outcome outcome) {
        AcceptedCredentials accepted = limiter.engine.accepted;
        if (outcome.accepted()) {
            accepted.add(digest);
        } else if (outcome.rejected() && proven) {
            Charge guard = openGuard();
            guard.reserve(0);
            guard.keep();
        }
        if (outcome.status() == 401 || outcome.sentToLogin()) {
            accepted.remove(digest);
        }
    }
}
