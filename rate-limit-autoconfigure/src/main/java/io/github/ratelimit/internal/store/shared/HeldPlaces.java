package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;

/**
 * The concurrency places that this node holds on the server. They expire there unless the node renews them. While the server is up, only answers change
 * the numbers here, so they follow the server's order.
 */
public final class HeldPlaces {

    /** How long a dead node's places stay taken. */
    public static final long LIFETIME_MICROS = 15 * Micros.SECOND;

    private static final long RENEW_EVERY = LIFETIME_MICROS / 3;
    private static final List<Limit> PLACES =
            List.of(Limit.ofConcurrency("renewal", 1).unenforced());

    private final ConcurrentMap<StateKey, Long> held = new ConcurrentHashMap<>();
    private long renewedAt;

    HeldPlaces() {}

    Map<StateKey, Long> heldUnder(List<List<? extends Operation>> calls) {
        Map<StateKey, Long> places = new HashMap<>();
        for (List<? extends Operation> call : calls) {
            for (Operation operation : call) {
                Long here = held.get(operation.state());
                if (here != null) {
                    places.put(operation.state(), here);
                }
            }
        }
        return places;
    }

    void learn(Operation operation, Answer answer) {
        for (int i = 0; i < operation.limits().size(); i++) {
            if (operation.limits().get(i).countsPlaces()) {
                add(operation.state(), operation.changeTo(i, answer));
            }
        }
    }

    /** Changes the number without the server, which hears of it with the next operation on that state. */
    void add(StateKey state, long places) {
        if (places != 0) {
            held.compute(state, (same, before) -> {
                long after = (before == null ? 0 : before) + places;
                return after > 0 ? after : null;
            });
        }
    }

    long heldUnder(StateKey state) {
        return held.getOrDefault(state, 0L);
    }

    /** Returns the operation that tells the server what this node holds, and is answered with what all nodes hold. */
    static Operation.Decide renewal(StateKey state) {
        return Operation.Decide.touch(state, PLACES);
    }

    /** Returns the operations that renew the places, if it is time to. Called from one thread. */
    List<Operation.Decide> renewalsDue(long now) {
        if (Math.abs(now - renewedAt) < RENEW_EVERY) {
            return List.of();
        }
        renewedAt = now;
        return renewals();
    }

    List<Operation.Decide> renewals() {
        return held.keySet().stream().map(HeldPlaces::renewal).toList();
    }
}
