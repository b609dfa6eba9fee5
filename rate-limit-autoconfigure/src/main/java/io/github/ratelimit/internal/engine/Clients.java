package io.github.ratelimit.internal.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.Client;
import io.github.ratelimit.ClientResolver;
import io.github.ratelimit.internal.policy.Addresses;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.ClientDirectory;
import io.github.ratelimit.internal.policy.EffectiveLimits;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.KeySpec;
import io.github.ratelimit.internal.policy.Policy;
import io.github.ratelimit.internal.policy.Regions;
import io.github.ratelimit.internal.policy.Roster;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Finds the client and the region of a caller. A listed API key or user comes first, then the {@link ClientResolver},
 * then a role, then an address; but any match that is blocked wins.
 */
final class Clients {

    private static final CompletableFuture<ResolvedClient> NONE = completedFuture(ResolvedClient.NONE);

    private final ClientDirectory directory;
    private final Regions regions;
    private final Addresses addresses;
    private final @Nullable ClientLookups lookups;
    private final boolean exist;
    private final boolean identifiesUsers;

    Clients(Roster roster, @Nullable ClientLookups lookups) {
        this.directory = roster.directory();
        this.regions = roster.regions();
        this.addresses = roster.addresses();
        this.lookups = lookups;
        this.exist = lookups != null || !directory.isEmpty();
        this.identifiesUsers = lookups != null || !directory.plansOfUsers().isEmpty();
    }

    CompletableFuture<ResolvedClient> resolve(Caller caller, Waiter waiter) {
        String region = regions.of(caller);
        if (!exist) {
            return region == null
                    ? NONE
                    : completedFuture(new ResolvedClient(null, region, false, ResolvedClient.Lookup.NONE));
        }
        return waiter.then(byIdentity(caller.value(KeyPart.API_KEY), userOf(caller), null, waiter), named -> {
            Client proven = ClientDirectory.prefer(named.client(), directory.byRole(caller));
            Client client = ClientDirectory.prefer(proven, directory.byAddress(caller));
            return completedFuture(new ResolvedClient(
                    client, region, proven == null && client != null && caller.mayBeProxied(), named.lookup()));
        });
    }

    /** Resolves the key that code names, as the value that the policy's key would have in a request. */
    CompletableFuture<ResolvedClient> resolve(KeySpec key, String text, Waiter waiter) {
        if (!exist) {
            return NONE;
        }
        if (key.is(KeyPart.Source.IP)) {
            Client client = directory.byAddress(text, addresses);
            return client == null ? NONE : completedFuture(ResolvedClient.of(client, ResolvedClient.Lookup.NONE));
        }
        return byIdentity(
                key.is(KeyPart.Source.API_KEY) ? text : null,
                key.is(KeyPart.Source.USER) ? text : null,
                key.is(KeyPart.Source.CLIENT) ? text : null,
                waiter);
    }

    private CompletableFuture<ResolvedClient> byIdentity(
            @Nullable String apiKey, @Nullable String user, @Nullable String name, Waiter waiter) {
        Client listed = directory.byIdentity(apiKey, user, name);
        if (listed != null) {
            boolean byApiKey = apiKey != null && (user == null || directory.listsApiKey(apiKey));
            return completedFuture(ResolvedClient.of(
                    listed, byApiKey ? ResolvedClient.Lookup.KNOWS_API_KEY : ResolvedClient.Lookup.NONE));
        }
        if (lookups == null || (apiKey == null && user == null && name == null)) {
            return NONE;
        }
        return lookups.find(new ClientResolver.Identity(apiKey, user, name), waiter.blockingWork());
    }

    /** Returns whether resolving this caller would call the application's {@link ClientResolver}. */
    boolean mustAskResolver(Caller caller) {
        if (lookups == null) {
            return false;
        }
        String apiKey = caller.value(KeyPart.API_KEY);
        String user = userOf(caller);
        return (apiKey != null || user != null)
                && directory.byIdentity(apiKey, user, null) == null
                && !lookups.hasAnswer(new ClientResolver.Identity(apiKey, user, null));
    }

    /** Reading the user may load a session, so it is read only if a client can be known by it. */
    private @Nullable String userOf(Caller caller) {
        return identifiesUsers() ? caller.value(KeyPart.USER) : null;
    }

    /** Returns whether signing in can change a caller's key or limits under the policy. */
    boolean needIdentityFor(Policy policy) {
        if (policy.countsOnlyFailures()) {
            return false;
        }
        // A plain limit by address must go on counting the requests that fail to sign in.
        if (lookups != null
                && (!policy.plans().isEmpty()
                        || (policy.liftable() && !policy.key().is(KeyPart.Source.IP)))) {
            return true;
        }
        return directory.plansOfUsers().stream()
                .anyMatch(plan -> policy.key().has(KeyPart.Source.CLIENT)
                        || policy.plans().contains(plan)
                        || (plan.equals(EffectiveLimits.UNLIMITED) && policy.liftable()));
    }

    boolean blocksAddressOf(Caller caller) {
        Client client = directory.byAddress(caller);
        return client != null && EffectiveLimits.BLOCKED.equals(client.plan());
    }

    /** Returns whether some client is known only after authentication. */
    boolean identifiesUsers() {
        return identifiesUsers;
    }

    boolean listsApiKey(String apiKey) {
        return directory.listsApiKey(apiKey);
    }

    boolean listsName(String name) {
        return directory.byIdentity(null, null, name) != null;
    }

    void forget() {
        if (lookups != null) {
            lookups.forget();
        }
    }

    List<KeyPart> identifyingParts() {
        return identifiesUsers ? List.of(KeyPart.API_KEY, KeyPart.USER) : exist ? List.of(KeyPart.API_KEY) : List.of();
    }

    Set<String> roles() {
        return directory.roles();
    }

    boolean hasResolver() {
        return lookups != null;
    }

    boolean exist() {
        return exist;
    }

    Addresses addresses() {
        return addresses;
    }
}
