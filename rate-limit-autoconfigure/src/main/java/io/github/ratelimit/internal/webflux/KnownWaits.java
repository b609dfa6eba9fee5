package io.github.ratelimit.internal.webflux;

import reactor.blockhound.BlockHound;
import reactor.blockhound.integration.BlockHoundIntegration;

/**
 * Tells BlockHound, in an application's tests, of the two locks on which the library may park an event loop: that of a key's
 * counters in memory, and that of a circuit breaker's counts. Each is held for a few instructions, and never across I/O.
 */
public final class KnownWaits implements BlockHoundIntegration {

    @Override
    public void applyTo(BlockHound.Builder builder) {
        builder.allowBlockingCallsInside("io.github.ratelimit.internal.store.memory.KeyLocks", "awaitLock")
                .allowBlockingCallsInside("io.github.ratelimit.internal.overload.Breaker", "leave");
    }
}
