package io.github.ratelimit.internal.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.policy.Algorithm;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.policy.Rate;
import io.github.ratelimit.internal.store.Allowance;
import io.github.ratelimit.internal.store.Claim;
import io.github.ratelimit.internal.store.Mutation;
import io.github.ratelimit.internal.store.Store;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Remembers which API keys, tokens and sessions the application has shown to be real, as digests. Each node has its own
 * cache. A shared store also holds each proof, so that the other nodes and the next deploy find it.
 */
final class Proofs {

    /** The scope of a credential that is good on every route of its policy. */
    static final Key EVERY_ROUTE = new Key("proof", "every route");

    /** The scope of a credential that is proven for at least one route. That alone does not show that it is real. */
    static final Key SOME_ROUTE = new Key("proof", "some route");

    private static final long RENEW_AFTER = Micros.HOUR;
    private static final long LIFETIME = Micros.DAY + RENEW_AFTER;

    private static final List<Limit> STORED_PER_ADDRESS =
            List.of(Limit.ofRate("proving", Algorithm.FIXED_WINDOW, new Rate(200, Micros.HOUR), 200, 0, 1));

    /** How old a proof is. */
    enum Age {
        /** There is none, or it has expired. */
        NONE,
        /** It holds, and the next success renews it. */
        AGING,
        FRESH;

        boolean isValid() {
            return this != NONE;
        }
    }

    private record Password(long digest, long provenAt) {}

    private final Store store;
    private final RateLimitClock clock;

    // Eviction forgives nobody here: a forgotten credential is only unproven again.
    private final Cache<Long, Long> provenAt;
    private final Cache<Long, Password> passwords;

    Proofs(Store store, RateLimitClock clock, long maxEntries) {
        this.store = store;
        this.clock = clock;
        this.provenAt = Caffeine.newBuilder().maximumSize(maxEntries).build();
        this.passwords = Caffeine.newBuilder().maximumSize(maxEntries / 4).build();
    }

    /** Returns what this node knows of a proof. */
    Age find(Credential credential, Key scope) {
        Long time = provenAt.getIfPresent(digest(credential, scope));
        return time == null ? Age.NONE : ageOf(time);
    }

    private Age ageOf(long proofTime) {
        long age = Micros.now(clock) - proofTime;
        return age < RENEW_AFTER ? Age.FRESH : age < LIFETIME ? Age.AGING : Age.NONE;
    }

    /** Asks a shared store for a proof that this node does not know of. That costs a round trip. */
    CompletableFuture<Boolean> fetch(Credential credential, Key scope) {
        if (!isSharedNow(credential, scope)) {
            return completedFuture(false);
        }
        // A proof is stored as a block that nothing enforces: a mark on a digest, with an end.
        Claim proof = new Claim(
                Allowance.of(StoreNames.proofs(credential.policy()), List.of()), storedKey(credential, scope), 1);
        return store.read(proof).thenApply(read -> {
            long left = proof.blockedForMicros();
            if (left > 0) {
                provenAt.put(digest(credential, scope), Micros.now(clock) + left - LIFETIME);
            }
            return left > 0;
        });
    }

    private boolean isSharedNow(Credential credential, Key scope) {
        return store.isShared() && store.isUp(StoreNames.proofs(credential.policy()), storedKey(credential, scope));
    }

    /** Adds or renews a proof. Returns false if it was too fresh to need that. */
    boolean add(Credential credential, Key scope) {
        boolean due = find(credential, scope) != Age.FRESH;
        if (due) {
            provenAt.put(digest(credential, scope), Micros.now(clock));
            if (isSharedNow(credential, scope)) {
                share(credential, scope);
            }
        }
        return due;
    }

    /** An address may store only so many proofs. A route that accepts any key would otherwise let one caller fill the store. */
    @SuppressWarnings("FutureReturnValueIgnored") // A store's futures never fail.
    private void share(Credential credential, Key scope) {
        Claim permit = new Claim(
                Allowance.of(StoreNames.proving(credential.policy()), STORED_PER_ADDRESS),
                Key.of(credential.sender()),
                1);
        store.reserve(permit)
                .thenCompose(
                        asked -> permit.isTaken() && find(credential, scope).isValid()
                                ? store.apply(new Mutation.Block(
                                        StoreNames.proofs(credential.policy()), storedKey(credential, scope), LIFETIME))
                                : Store.DONE);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A store's futures never fail.
    void remove(Credential credential, Key scope) {
        if (provenAt.asMap().remove(digest(credential, scope)) != null && store.isShared()) {
            store.apply(
                    new Mutation.Reset(StoreNames.proofs(credential.policy()), storedKey(credential, scope), false));
        }
    }

    private static long digest(Credential credential, Key scope) {
        return 31 * credential.digest() + scope.digest();
    }

    private static Key storedKey(Credential credential, Key scope) {
        return new Key(
                scope.kind(),
                String.join(
                        "\n",
                        scope.text(),
                        credential.key().kind(),
                        credential.key().text()));
    }

    /**
     * Returns how lately this password has signed in to the account. Any other password ends that proof. Otherwise
     * an address that is out of guesses could go on trying, as only the right password would get past its refusals.
     */
    Age checkPassword(Credential account, Key password) {
        Password proven = passwords.getIfPresent(account.digest());
        if (proven != null && proven.digest() != password.digest()) {
            removePassword(account);
            return Age.NONE;
        }
        return proven == null ? Age.NONE : ageOf(proven.provenAt());
    }

    /** A password's proof stays in this process. Whoever reads a shared store could test guesses at its digest. */
    void addPassword(Credential account, Key password) {
        passwords.put(account.digest(), new Password(password.digest(), Micros.now(clock)));
    }

    void removePassword(Credential account) {
        passwords.invalidate(account.digest());
    }

    void forget() {
        provenAt.invalidateAll();
        passwords.invalidateAll();
    }
}
