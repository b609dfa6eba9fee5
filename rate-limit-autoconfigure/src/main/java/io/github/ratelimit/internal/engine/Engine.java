package io.github.ratelimit.internal.engine;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.RateLimitEvent;
import io.github.ratelimit.internal.policy.Addresses;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.Names;
import io.github.ratelimit.internal.policy.Policy;
import io.github.ratelimit.internal.policy.Roster;
import io.github.ratelimit.internal.store.Store;
import io.github.ratelimit.internal.support.Lazy;
import io.github.ratelimit.internal.support.Meters;
import io.github.ratelimit.internal.support.Scheduler;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The policies in force, and what they share. An application has one, and a replay one for each pass. Thread-safe. */
public final class Engine implements AutoCloseable {

    /** How many worker threads may wait for a permit, and how many proofs of credentials are cached. */
    public record Bounds(int maxWaiting, int maxProofs) {}

    final Store store;
    final RateLimitClock clock;
    final WaitingRoom waitingRoom;
    final BookedTurns bookedTurns = new BookedTurns();
    final Meters meters;
    final EventPublisher events;
    final Lazy<Proofs> proofs;
    final Lazy<Suspects> suspects;
    volatile Clients clients;

    /** Null if the application has no {@link ClientResolver}. Its answers outlast a refresh. */
    private final @Nullable ClientLookups lookups;

    /** Replaced as a whole, and never changed. */
    private volatile Map<String, Limiter> limiters = Map.of();

    private Scheduler.@Nullable Repeating housekeeping;

    public Engine(
            Store store,
            RateLimitClock clock,
            Roster roster,
            @Nullable ClientLookups lookups,
            Bounds bounds,
            Meters meters,
            Consumer<RateLimitEvent> listener) {
        this.store = store;
        this.clock = clock;
        this.lookups = lookups;
        this.clients = new Clients(roster, lookups);
        this.waitingRoom = new WaitingRoom(bounds.maxWaiting());
        this.meters = meters;
        this.events = new EventPublisher(listener, clock);
        this.proofs = new Lazy<>(() -> new Proofs(store, clock, bounds.maxProofs()));
        this.suspects = new Lazy<>(() -> new Suspects(clock));
        meters.gauge("ratelimit.keys", "Keys held in memory, one for each client under each limit", store::keysHeld);
        meters.runningTotal(
                "ratelimit.keys.overflow", "Decisions on a new client for which memory had no room", store::overflows);
        meters.gauge("ratelimit.waiting", "Calls that are waiting for a permit", waitingRoom::paused);
    }

    /** Puts a policy in force, in place of any other of its name. What was used under that name stays. */
    public synchronized void define(Policy policy) {
        Map<String, Limiter> changed = new LinkedHashMap<>(limiters);
        put(policy, changed);
        limiters = changed;
    }

    /** Puts these clients and policies in force, in place of all others. What was used under a name stays. */
    public synchronized void replace(Roster roster, List<Policy> policies) {
        clients = new Clients(roster, lookups);
        Map<String, Limiter> changed = new LinkedHashMap<>();
        policies.forEach(policy -> put(policy, changed));
        limiters = changed;
    }

    private void put(Policy policy, Map<String, Limiter> changed) {
        // Code names a policy by a literal, which then matches without a comparison of its text.
        changed.put(policy.name().intern(), new Limiter(this, policy, limiters.get(policy.name())));
        if (store.isShared()) {
            store.declare(policy.name(), policy.counters());
        }
    }

    /** Returns the policy of this name, or throws {@link IllegalArgumentException}. */
    public Limiter limiter(String policy) {
        Limiter limiter = limiters.get(policy);
        if (limiter == null) {
            throw new IllegalArgumentException("There is no rate limit policy '" + policy + "'. "
                    + Names.suggest(policy, limiters.keySet()) + "Policies are defined under rate-limit.policies.");
        }
        return limiter;
    }

    /** Returns the policies by name. The same map is returned until a policy changes, and must not be modified. */
    public Map<String, Limiter> limiters() {
        return limiters;
    }

    public Addresses addresses() {
        return clients.addresses();
    }

    /** Returns what is read of a caller to find its client, whatever a policy's key is. */
    public List<KeyPart> partsThatFindClients() {
        return clients.identifyingParts();
    }

    /** Returns whether finding this caller's client would call the application's {@link ClientResolver} now. */
    public boolean mustAskResolver(Caller caller) {
        return clients.mustAskResolver(caller);
    }

    public Set<String> rolesOfClients() {
        return clients.roles();
    }

    public Store store() {
        return store;
    }

    public RateLimitClock clock() {
        return clock;
    }

    /** Forgets what was learned of callers outside the store. For a test's fresh start. */
    public void forget() {
        clients.forget();
        proofs.get().forget();
        suspects.get().forget();
        limiters.values().forEach(limiter -> limiter.mostRefused.clear());
    }

    /** Starts the background task that drops expired state. */
    public synchronized void startHousekeeping() {
        housekeeping = Scheduler.repeat("The rate limiter's housekeeping", 1_000, () -> {
            if (clock instanceof SystemClock system) {
                system.followWallClock();
            }
            store.maintain();
        });
    }

    @Override
    public synchronized void close() {
        waitingRoom.close();
        if (housekeeping != null) {
            housekeeping.close();
        }
    }
}
