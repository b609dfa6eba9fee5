package io.github.ratelimit.internal.policy;

import static io.github.ratelimit.internal.policy.InvalidSettingException.require;
import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.Client;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** The clients of {@code rate-limit.clients}, indexed by what identifies them. */
public final class ClientDirectory {

    private final Map<String, Client> byName = new LinkedHashMap<>();
    private final ApiKeyIndex byApiKey;
    private final Map<String, Client> byUser = new HashMap<>();
    private final Map<String, Client> byRole = new LinkedHashMap<>();
    private final AddressRanges<Client> byAddress = new AddressRanges<>();
    private final Set<String> plansOfUsers = new HashSet<>();

    /** Indexes the clients, or throws {@link InvalidSettingException}. */
    public ClientDirectory(Map<String, ClientSettings> clients) {
        Map<String, Client> apiKeys = new HashMap<>();
        clients.forEach((name, settings) -> {
            try {
                add(Client.named(name).withPlan(settings.plan()), settings, apiKeys);
            } catch (InvalidSettingException e) {
                throw e.under("clients." + name);
            }
        });
        byApiKey = new ApiKeyIndex(apiKeys);
    }

    private void add(Client client, ClientSettings settings, Map<String, Client> apiKeys) {
        boolean signsIn = settings.users() != null || settings.roles() != null;
        require(
                signsIn || settings.apiKeys() != null || settings.addresses() != null,
                "",
                "Nothing identifies this client.",
                "Add api-keys, users, roles or addresses.");
        byName.put(client.name(), client);
        index(client, "api-keys", settings.apiKeys(), apiKeys::put);
        index(client, "users", settings.users(), byUser::put);
        index(client, "roles", settings.roles(), byRole::put);
        index(client, "addresses", settings.addresses(), byAddress::add);
        if (signsIn) {
            plansOfUsers.add(requireNonNullElse(client.plan(), EffectiveLimits.DEFAULT));
        }
    }

    private static void index(
            Client client,
            String property,
            @Nullable List<String> items,
            BiFunction<String, Client, @Nullable Client> put) {
        InvalidSettingException.parseEach(property, items, item -> {
            Client other = put.apply(item, client);
            if (other != null && !other.equals(client)) {
                throw new InvalidSettingException(
                        "", "The client '" + other.name() + "' has the same value.", "Give it to one client only.");
            }
            return item;
        });
    }

    /** Checks that each client's plan exists. */
    public void checkPlans(Set<String> plansOfPolicies) {
        Set<String> known = new TreeSet<>(plansOfPolicies);
        known.addAll(List.of(EffectiveLimits.DEFAULT, EffectiveLimits.UNLIMITED, EffectiveLimits.BLOCKED));
        for (Client client : byName.values()) {
            String plan = client.plan();
            if (plan != null && !known.contains(plan)) {
                throw new InvalidSettingException(
                        "clients." + client.name() + ".plan",
                        "No policy has the plan '" + plan + "'.",
                        Names.suggestOr(plan, known, "Give it at least one setting under a policy's 'plans'."));
            }
        }
    }

    /** Returns the client that lists this very caller: by API key, else by user, else by name. */
    public @Nullable Client byIdentity(@Nullable String apiKey, @Nullable String user, @Nullable String name) {
        Client client = prefer(byApiKey.find(apiKey), find(byUser, user));
        return client != null ? client : find(byName, name);
    }

    private static @Nullable Client find(Map<String, Client> index, @Nullable String value) {
        return value == null || index.isEmpty() ? null : index.get(value);
    }

    /** Returns the roles that clients are known by. */
    public Set<String> roles() {
        return byRole.keySet();
    }

    /** Returns the first client, in the order written, one of whose roles the caller has. */
    public @Nullable Client byRole(Caller caller) {
        Client client = null;
        for (Map.Entry<String, Client> role : byRole.entrySet()) {
            if (caller.hasRole(role.getKey())) {
                client = prefer(client, role.getValue());
            }
        }
        return client;
    }

    public @Nullable Client byAddress(Caller caller) {
        Address address = byAddress.isEmpty() ? null : caller.address();
        return address == null ? null : byAddress.find(address);
    }

    /** Returns the client whose ranges hold the text, if it is an address. */
    public @Nullable Client byAddress(String text, Addresses addresses) {
        Address address = byAddress.isEmpty() ? null : addresses.parse(text);
        return address == null ? null : byAddress.find(address);
    }

    /** Chooses between two matches: the first, unless the second is blocked. No credential buys a way past a block. */
    public static @Nullable Client prefer(@Nullable Client first, @Nullable Client second) {
        return first == null || (second != null && EffectiveLimits.BLOCKED.equals(second.plan())) ? second : first;
    }

    public boolean listsApiKey(String apiKey) {
        return byApiKey.find(apiKey) != null;
    }

    /** Returns the plans of the clients that are matched by user or role. */
    public Set<String> plansOfUsers() {
        return plansOfUsers;
    }

    public boolean isEmpty() {
        return byName.isEmpty();
    }
}
