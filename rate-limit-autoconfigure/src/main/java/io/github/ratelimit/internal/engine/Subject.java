package io.github.ratelimit.internal.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.Usage;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.store.Store;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One key under one policy, with its client's limits: what code, an operator or a request itself looks up. */
public final class Subject {

    /** A key that was refused so many times, and last at that time. */
    public record Refused(Subject subject, long times, Instant last) {}

    private final PlanAllowance own;
    private final Key key;
    private final ResolvedClient client;

    Subject(Limiter limiter, Key key, ResolvedClient client) {
        this(limiter.plans.of(client), key, client);
    }

    Subject(Reservation reservation) {
        this(reservation.planAllowance(), reservation.key(), reservation.client);
    }

    private Subject(PlanAllowance own, Key key, ResolvedClient client) {
        this.own = own;
        this.key = key;
        this.client = client;
    }

    /** Returns the keys that the policy has lately refused on this node, the most refused first. */
    public static List<Refused> mostRefused(Limiter limiter) {
        return limiter.mostRefused
                .recent(Micros.now(limiter.engine.clock))
                .map(entry -> new Refused(
                        new Subject(limiter, entry.key, entry.client),
                        entry.get(),
                        Micros.toInstant(entry.lastRefused)))
                .sorted(Comparator.comparingLong(Refused::times).reversed())
                .toList();
    }

    public Key key() {
        return key;
    }

    public @Nullable String client() {
        return client.name();
    }

    public String plan() {
        return own.effective.plan();
    }

    /** Returns false while the key's part of a shared store is out of reach. */
    public boolean isStoreUp() {
        return own.limiter.engine.store.isUp(own.limiter.policy().name(), key);
    }

    /** Completes with what the key has used. */
    public CompletableFuture<List<Usage>> usage() {
        return read(own).thenApply(Reservation::limits);
    }

    /** Completes with what the key has spent on rejected credentials, if it is an address. */
    public CompletableFuture<List<Usage>> guesses() {
        return own.limiter.countsGuessesOf(key)
                ? read(own.limiter.plans.forGuesses()).thenApply(Reservation::limits)
                : completedFuture(List.of());
    }

    /** Completes with the time at which the key's ban or block ends, if it has one. */
    public CompletableFuture<Optional<Instant>> blockedUntil() {
        return read(own)
                .thenApply(read -> read.blockedForMicros() == 0
                        ? Optional.empty()
                        : Optional.of(Micros.toInstant(read.decidedAtMicros() + read.blockedForMicros())));
    }

    public CompletableFuture<Void> reset(boolean includeQuota, KeyControls.Reach reach) {
        return own.limiter.controls().reset(key, includeQuota, reach);
    }

    private CompletableFuture<Reservation> read(PlanAllowance allowance) {
        Reservation nothing = new Reservation(allowance, key, client, 0);
        return FormerQuotas.move(nothing)
                .thenCompose(moved -> allowance.usesStore ? own.limiter.engine.store.read(nothing) : Store.DONE)
                .thenApply(read -> nothing);
    }
}
