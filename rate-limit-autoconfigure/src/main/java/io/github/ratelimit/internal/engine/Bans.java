package io.github.ratelimit.internal.engine;

import io.github.ratelimit.RateLimitEvent;
import io.github.ratelimit.internal.policy.Algorithm;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Policy;
import io.github.ratelimit.internal.store.Allowance;
import io.github.ratelimit.internal.store.Claim;
import io.github.ratelimit.internal.store.LimitStatus;
import io.github.ratelimit.internal.store.Mutation;
import io.github.ratelimit.internal.store.Store;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A policy's {@code ban}. Each refusal is a strike in a sliding log, and a key that fills its log is blocked. */
final class Bans {

    private final Engine engine;
    private final KeyControls controls;
    private final Policy.Ban ban;
    private final Allowance strikes;

    Bans(Engine engine, KeyControls controls, Policy policy, Policy.Ban ban) {
        this.engine = engine;
        this.controls = controls;
        this.ban = ban;
        this.strikes = Allowance.of(
                StoreNames.strikes(policy.name()),
                List.of(Limit.ofRate(
                        policy.name(),
                        Algorithm.SLIDING_LOG,
                        ban.after(),
                        ban.after().count(),
                        0,
                        1)));
    }

    /** Counts a refusal. If it earns a ban, the reservation is marked as blocked. */
    CompletableFuture<Void> strike(Reservation refused, Waiter waiter) {
        Limit exceeded = exceededLimit(refused);
        if (exceeded == null
                || !refused.earnsBans()
                || refused.blockedForMicros() > 0
                || refused.planAllowance().effective.blocked()) {
            return Store.DONE;
        }
        Claim strike = new Claim(strikes, refused.key(), 1);
        return waiter.then(
                engine.store.reserve(strike), counted -> isLast(strike) ? ban(refused, exceeded) : Store.DONE);
    }

    /** Returns a limit that the key has exceeded by its own doing, or null. */
    private static @Nullable Limit exceededLimit(Reservation refused) {
        for (int i = refused.size() - 1; i >= 0; i--) {
            LimitStatus status = refused.status(i);
            if (status.verdict().refuses()
                    && !status.isApproximate()
                    && !status.isProvisional()
                    && !refused.isRefusedByCallsInFlight(status)) {
                return status.limit();
            }
        }
        return null;
    }

    /** A count that may hold other keys' strikes bans nobody. */
    private boolean isLast(Claim strike) {
        return strike.isTaken()
                && !strike.status(0).isApproximate()
                && strike.status(0).used() >= ban.after().count();
    }

    private CompletableFuture<Void> ban(Reservation refused, Limit exceeded) {
        // An address that only stands in for a missing key may go on signing in, or its neighbours could not.
        KeyControls.Reach reach = refused.policy().key().is(KeyPart.Source.IP)
                ? KeyControls.Reach.KEY_AND_GUESSES
                : KeyControls.Reach.KEY;
        CompletableFuture<Void> stored = CompletableFuture.allOf(
                controls.block(refused.key(), ban.duration(), reach),
                engine.store.apply(new Mutation.Reset(strikes.name(), refused.key(), false)));
        refused.markBlocked(ban.duration());
        engine.events.publish(RateLimitEvent.Type.BANNED, refused, exceeded);
        return stored;
    }
}
