package io.github.ratelimit.internal.store.shared;

import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.store.Allowance;
import io.github.ratelimit.internal.store.Claim;
import io.github.ratelimit.internal.store.MemoryBudget;
import io.github.ratelimit.internal.store.Mutation;
import io.github.ratelimit.internal.store.Store;
import io.github.ratelimit.internal.store.memory.MemoryStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The store in memory that counts during an outage. A client starts in it from where the server last saw that client. */
final class LocalFallback {
    /**
     * How a client's counts came here from the server.
     *
     * @param soleUse whether the client was using no other node
     * @param charges the charge that stands for each of the server's counts, by the name of its counter
     */
    record Start(Object fallbackIdentity, boolean soleUse, Map<String, Claim> charges) {}

    /** The time of a charge that this thread is copying from the server. */
    @SuppressWarnings("ThreadLocalUsage") // Set only for the length of one copy.
    private final ThreadLocal<Long> backdated = new ThreadLocal<>();

    /** Stands for this fallback in a {@link Start}, which must not keep its counts in memory. */
    private final Object identity = new Object();

    private final StoreClock clock;
    private final HeldPlaces places;

    /** Its futures are complete at once. */
    final Store store;

    LocalFallback(StoreClock clock, HeldPlaces places, MemoryBudget budget) {
        this.clock = clock;
        this.places = places;
        this.store = new MemoryStore(
                () -> {
                    Long then = backdated.get();
                    return 1_000 * (then != null ? then : clock.storeNow());
                },
                budget,
                null);
    }

    /**
     * Takes over what the server last said of a client, once.
     *
     * @param replace whether to wipe what an earlier outage left here, as the server's counts hold it. Otherwise they are only raised
     */
    Start startFrom(KnownClient known, StateKey state, String name, Key key, boolean replace) {
        Start start = known.start;
        return start != null && start.fallbackIdentity().equals(identity)
                ? start
                : copy(known, state, name, key, replace);
    }

    private synchronized Start copy(KnownClient known, StateKey state, String name, Key key, boolean replace) {
        Start start = known.start;
        if (start != null && start.fallbackIdentity().equals(identity)) {
            return start;
        }
        long now = clock.storeNow();
        if (replace) {
            store.apply(new Mutation.Reset(name, key, true)).join();
        }
        if (known.blockedUntil > now) {
            store.apply(new Mutation.Block(name, key, known.blockedUntil - now)).join();
        }
        long held = places.heldUnder(state);
        long mayComeBack = mayComeBackElsewhere(known.latest, held);
        Map<String, Claim> charges = new HashMap<>();
        for (Answer.Count count : known.latest.counts()) {
            Limit limit = count.limit();
            Allowance allowance = Allowance.of(name, List.of(limit));
            if (limit.countsPlaces()) {
                charges.put(limit.counter(), setPlaces(allowance, key, held));
            } else if (count.used() > mayComeBack && known.expiryOf(count) > now) {
                List<PastCharge> past = PastCharge.rebuilding(count, count.used() - mayComeBack, known.latest.time());
                charges.put(limit.counter(), rebuild(allowance, key, past, now));
            }
        }
        start = new Start(identity, known.usesThisNodeAlone(now), Map.copyOf(charges));
        known.start = start;
        return start;
    }

    /** Returns the permits of other nodes' requests whose outcome was still open. Their refunds would never come here. */
    private static long mayComeBackElsewhere(Answer answer, long inFlightHere) {
        return answer.counts().stream()
                .filter(count -> count.limit().countsPlaces() && count.limit().hidden())
                .mapToLong(count -> Math.max(0, count.used() - inFlightHere) * Math.max(1, answer.cost()))
                .sum();
    }

    /** Raises a count to what the past charges come to, and returns the last charge. */
    private Claim rebuild(Allowance allowance, Key key, List<PastCharge> charges, long now) {
        PastCharge first = charges.get(0);
        PastCharge last = charges.get(charges.size() - 1);
        // A count cannot go back in time, so one that is left from an earlier outage takes only the last.
        if (charges.size() > 1 && usedAt(first.time(), allowance, key) == 0) {
            raise(allowance, key, first.level(), Math.min(now, first.time()));
        }
        return raise(allowance, key, last.level(), Math.min(now, last.time()));
    }

    private Claim setPlaces(Allowance allowance, Key key, long held) {
        Claim charge = raise(allowance, key, held, clock.storeNow());
        store.apply(new Mutation.Refund(charge, limit -> charge.status(0).used() - held))
                .join();
        return charge;
    }

    /** Charges what the count lacks of {@code used}, and returns that charge. */
    private Claim raise(Allowance allowance, Key key, long used, long time) {
        long lacking = Math.max(0, used - usedAt(time, allowance, key));
        Mutation.Overrun rest = new Mutation.Overrun(new Claim(allowance, key, 0), limit -> lacking);
        at(time, () -> store.apply(rest).join());
        return rest.receipt();
    }

    private long usedAt(long time, Allowance allowance, Key key) {
        Claim look = new Claim(allowance, key, 0);
        at(time, () -> store.read(look).join());
        return look.status(0).used();
    }

    private void at(long time, Runnable action) {
        backdated.set(time);
        try {
            action.run();
        } finally {
            backdated.remove();
        }
    }

    /** Gives back permits that the server charged, and that came here with the client's start. */
    void refundFrom(Start start, Mutation.Refund refund) {
        Claim charged = refund.charged();
        for (Limit limit : charged.allowance().limits()) {
            Claim copied = start.charges().get(limit.counter());
            if (copied != null
                    && (limit.countsPlaces() || limit.expiryOf(charged.decidedAtMicros()) > clock.storeNow())) {
                store.apply(new Mutation.Refund(copied, same -> refund.permits().applyAsLong(limit)))
                        .join();
            }
        }
    }
}
