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
    record Start(Object fallback, boolean soleUse, Map<String, Claim> charges) {}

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
     * @param replace whether the server has been told of all that was counted here, so that its counts may be lower too
     */
    Start startFrom(KnownClient known, StateKey state, String name, Key key, boolean replace) {
        Start start = known.start;
        return start != null && start.fallback().equals(identity) ? start : copy(known, state, name, key, replace);
    }

    private synchronized Start copy(KnownClient known, StateKey state, String name, Key key, boolean replace) {
        Start start = known.start;
        if (start != null && start.fallback().equals(identity)) {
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
            long chargedAt = Math.min(now, chargedAt(count, known.latest.time()));
            if (limit.countsPlaces()) {
                charges.put(limit.counter(), setPlaces(allowance, key, held));
            } else if (count.used() > mayComeBack && (limit.isBucket() || limit.expiryOf(chargedAt) > now)) {
                charges.put(limit.counter(), raise(allowance, key, count.used() - mayComeBack, chargedAt));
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

    /** Returns when one charge of all that is used would have left the same wait for the next permit. */
    private static long chargedAt(Answer.Count count, long time) {
        Limit limit = count.limit();
        if (limit.kind() == Limit.Kind.SLIDING_LOG && count.resetAfter() > 0) {
            return time + count.resetAfter() - limit.period();
        }
        if (limit.isBucket() && count.resetAfter() > 0) {
            long toDrain = Math.max(0, count.used() - limit.capacity() - limit.queue()) + 1;
            return time
                    + count.resetAfter()
                    - (long) Math.min(
                            Math.ceil((double) toDrain * limit.period() / limit.count()),
                            (double) count.resetAfter() + limit.period());
        }
        return time;
    }

    private Claim setPlaces(Allowance allowance, Key key, long held) {
        Claim charge = raise(allowance, key, held, clock.storeNow());
        store.apply(new Mutation.Refund(charge, limit -> charge.status(0).used() - held))
                .join();
        return charge;
    }

    /** Charges what the count lacks of {@code used}, and returns that charge. */
    private Claim raise(Allowance allowance, Key key, long used, long chargedAt) {
        backdated.set(chargedAt);
        try {
            Claim before = new Claim(allowance, key, 0);
            store.read(before).join();
            Mutation.Overrun rest = new Mutation.Overrun(
                    before, limit -> Math.max(0, used - before.status(0).used()));
            store.apply(rest).join();
            return rest.receipt();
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
