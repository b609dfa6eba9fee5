package io.github.ratelimit.store.local;

import io.github.ratelimit.policy.Algorithm;
import io.github.ratelimit.policy.Key;
import io.github.ratelimit.policy.Limit;
import io.github.ratelimit.policy.Micros;
import io.github.ratelimit.store.Allowance;
import io.github.ratelimit.store.StoreContract;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.Test;

/** Lincheck tries the interleavings of a sweep with the decisions on the very tally that it is about to drop. */
class SweepRaceTest {

    private static final Key KEY = new Key("ip", "203.0.113.9");

    @Test
    void aSweepThatRacesDecisionsLosesNoCharge() {
        Limit limit = StoreContract.limit(Algorithm.SLIDING_LOG, "1/minute");
        Locks locks = new Locks();
        Lincheck.runConcurrentTest(400, () -> {
            AtomicLong now = new AtomicLong(Micros.HOUR);
            Room room = new Room(10);
            Table table = new Table(limit, room);
            Allowance allowance = new LocalAllowance(
                    () -> now.get() * 1_000, locks, new Blocks(room), new Limit[] {limit}, new Table[] {table});
            allowance.reserve(KEY, 1, 0);
            now.addAndGet(Micros.MINUTE);

            AtomicInteger allowed = new AtomicInteger();
            Runnable request =
                    () -> allowed.addAndGet(allowance.reserve(KEY, 1, 0).allowed() ? 1 : 0);
            Thread sweeper = new Thread(() -> table.sweep(locks, now.get()));
            Thread caller = new Thread(request);
            sweeper.start();
            caller.start();
            request.run();
            try {
                sweeper.join();
                caller.join();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
            request.run();
            if (allowed.get() != 1 || room.held() != 1) {
                throw new AssertionError(allowed + " allowed, " + room.held() + " held");
            }
        });
    }
}
