package io.github.ratelimit.store.local;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;

/**
 * Decides whether a table may hold one more key.
 *
 * <p>A table may grow while it holds fewer keys than are left of twice {@code max-keys}. One flooded table therefore
 * stops at {@code max-keys}, a second at half of that, and so on: the total stays below twice the setting, and a table
 * that is not flooded still finds room.
 */
final class Room {

    private static final System.Logger LOG = System.getLogger(Room.class.getName());

    private final long maxKeys;
    private final AtomicLong held = new AtomicLong();
    private final LongAdder overflows = new LongAdder();
    private final Set<String> reported = ConcurrentHashMap.newKeySet();

    Room(long maxKeys) {
        this.maxKeys = maxKeys;
    }

    boolean fitsOneMore(long heldByTable) {
        return heldByTable + held.get() < 2 * maxKeys;
    }

    void changeBy(long keys) {
        held.addAndGet(keys);
    }

    void overflowed(String policy) {
        overflows.increment();
        if (!reported.contains(policy) && reported.add(policy)) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    "Policy '" + policy + "' has reached rate-limit.local.max-keys (" + maxKeys
                            + "). New clients are counted in a shared table, which may refuse them early. If this is real traffic"
                            + " and no flood, raise the setting. The meter ratelimit.keys.overflow counts these requests.");
        }
    }

    long held() {
        return held.get();
    }

    long overflows() {
        return overflows.sum();
    }
}
