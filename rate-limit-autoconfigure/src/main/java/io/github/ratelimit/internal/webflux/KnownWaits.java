package io.github.ratelimit.internal.webflux;

import reactor.blockhound.BlockHound;
import reactor.blockhound.integration.BlockHoundIntegration;

/**
 * Tells BlockHound, in an application's tests, of the one place where the library parks an event loop: when two threads meet on
 * one key's counters in memory. Those are held for a few instructions, and never across I/O.
 */
public final class KnownWaits implements BlockHoundIntegration {

    @Override
    public void applyTo(BlockHound.Builder builder) {
        builder.allowBlockingCallsInside("io.github.ratelimit.internal.store.memory.KeyLocks", "awaitLock");
    }
}
