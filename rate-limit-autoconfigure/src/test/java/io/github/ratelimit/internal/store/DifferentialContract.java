package io.github.ratelimit.internal.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.internal.policy.Algorithm;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.policy.Quota;
import io.github.ratelimit.internal.policy.Rate;
import io.github.ratelimit.testing.ManualClock;
import io.github.ratelimit.testing.Receipt;
import io.github.ratelimit.testing.TestAllowance;
import io.github.ratelimit.testing.TestStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Seeded histories must not tell a shared store from the one in memory. */
public abstract class DifferentialContract {

    private static final long[] PERIODS = {
        Micros.MILLISECOND, 7 * Micros.MILLISECOND, Micros.SECOND, Micros.MINUTE, Micros.DAY, 122 * Micros.DAY
    };
    private static final long[] COUNTS = {3, 12, 400, 1_000_000, Rate.MAX_COUNT / 2};
    private static final List<Key> KEYS = List.of(new Key("ip", "203.0.113.9"), new Key("user", "alice"));

    private record Twins(List<Limit> limits, TestAllowance local, TestAllowance shared) {}

    private record Charged(Twins twins, Receipt local, Receipt shared, long cost, long places) {}

    protected final ManualClock clock = new ManualClock();
    private final Map<Boolean, Integer> verdicts = new HashMap<>();

    /** Plays so many histories on a store that runs on {@link #clock}, or as many as the property differential.seeds says. */
    protected final void compareWithMemory(TestStore shared, int usualSeeds) {
        int seeds = Integer.getInteger("differential.seeds", usualSeeds);
        for (int seed = 0; seed < seeds; seed++) {
            try (TestStore local = TestStore.inMemory(clock, 1_000, 1_000, null)) {
                play(seed, local, shared);
            }
        }
        assertThat(verdicts.values()).hasSize(2).allMatch(count -> count > seeds * 20);
    }

    private void play(int seed, TestStore local, TestStore shared) {
        Random random = new Random(seed);
        clock.set(ManualClock.START.plus(Duration.ofHours(random.nextInt(24 * 365 * 60))));
        String policy = "seed-" + seed;
        long period = PERIODS[random.nextInt(PERIODS.length)];
        long count = COUNTS[random.nextInt(COUNTS.length)];
        // Two plans with the same counters and other counts.
        List<Twins> plans = Stream.of(count, 1 + random.nextLong(2 * count))
                .map(planCount -> limits(new Random(~seed * 7919L), planCount, period))
                .map(limits -> new Twins(limits, local.open(policy, limits), shared.open(policy, limits)))
                .toList();
        List<Charged> open = new ArrayList<>();
        for (int step = 0; step < 150; step++) {
            clock.advanceMicros(
                    random.nextInt(3) == 0
                            ? random.nextLong(period / (1 + random.nextInt(random.nextBoolean() ? 8 : 400)) + 1)
                            : 0);
            shared.maintain();
            Key key = KEYS.get(random.nextInt(8) / 7);
            Twins twins = plans.get(random.nextInt(8) / 7);
            String where = "seed " + seed + ", step " + step + ", " + twins.limits();
            int choice = random.nextInt(100);
            if (choice < 1) {
                boolean includeQuota = random.nextBoolean();
                Stream.of(local, shared).forEach(store -> store.reset(policy, key, includeQuota));
            } else if (choice < 2) {
                long duration = 1 + random.nextLong(period / 4);
                Stream.of(local, shared).forEach(store -> store.block(policy, key, duration));
            } else if (choice < 22 && !open.isEmpty()) {
                open.addAll(settle(open.remove(random.nextInt(open.size())), random));
            } else if (choice < 35) {
                assertThat(counts(twins.shared().peek(key, 0, 0)))
                        .as(where)
                        .isEqualTo(counts(twins.local().peek(key, 0, 0)));
            } else {
                long cost = random.nextInt(30) == 0
                        ? random.nextLong(2 * count)
                        : 1 + random.nextInt(2) * random.nextLong(count / 3);
                long maxWait = random.nextInt(3) == 0 ? random.nextLong(2 * period) : 0;
                boolean peeking = choice < 42;
                Receipt expected = peeking
                        ? twins.local().peek(key, cost, maxWait)
                        : twins.local().reserve(key, cost, maxWait);
                Receipt actual = peeking
                        ? twins.shared().peek(key, cost, maxWait)
                        : twins.shared().reserve(key, cost, maxWait);
                assertThat(verdict(actual)).as(where).isEqualTo(verdict(expected));
                verdicts.merge(expected.allowed(), 1, Integer::sum);
                if (expected.allowed() && !peeking) {
                    assertThat(counts(actual)).as(where).isEqualTo(counts(expected));
                    open.add(new Charged(twins, expected, actual, cost, 1));
                }
            }
        }
        open.forEach(charged -> settle(charged, random));
    }

    private static List<Limit> limits(Random random, long count, long period) {
        List<Limit> limits = new ArrayList<>();
        for (int i = 0, rates = 1 + random.nextInt(2); i < rates; i++) {
            Algorithm algorithm = oneOf(random, Algorithm.values());
            boolean leaky = algorithm == Algorithm.LEAKY_BUCKET;
            long capacity =
                    leaky ? 1 : algorithm == Algorithm.TOKEN_BUCKET ? 1 + count / (1 + random.nextInt(3)) : count;
            limits.add(StoreContract.limit(
                    algorithm, new Rate(count, period * (1 + 2L * i)), capacity, leaky ? random.nextInt(5) : 0));
        }
        if (random.nextInt(3) == 0) {
            limits.add(StoreContract.quota(count * 4, oneOf(random, Quota.Unit.values())));
        }
        if (random.nextInt(4) == 0) {
            limits.add(Limit.ofConcurrency("p", 1 + random.nextInt(9)));
        }
        return limits;
    }

    private static <T> T oneOf(Random random, T[] choices) {
        return choices[random.nextInt(choices.length)];
    }

    /** Returns the raise, if there was one, which may be settled in turn. */
    private static List<Charged> settle(Charged charged, Random random) {
        long change = random.nextBoolean() ? -charged.cost() : random.nextLong(3 * charged.cost() + 1) - charged.cost();
        ToLongFunction<Limit> changes = limit -> limit.kind() == Limit.Kind.IN_FLIGHT ? -charged.places() : change;
        Receipt local = charged.twins().local().adjust(charged.local(), changes);
        Receipt shared = charged.twins().shared().adjust(charged.shared(), changes);
        // Nobody waits for a place to be given back. This question follows it to the server.
        Key key = charged.local().key();
        assertThat(counts(charged.twins().shared().peek(key, 0, 0)))
                .isEqualTo(counts(charged.twins().local().peek(key, 0, 0)));
        return change > 0 ? List.of(new Charged(charged.twins(), local, shared, change, 0)) : List.of();
    }

    /** A refusal from a node's memory shows counts that are up to a second old, so those are compared elsewhere. */
    private static List<Object> verdict(Receipt receipt) {
        return describe(
                receipt,
                status -> List.of(
                        status.verdict().retryAfterMicros(),
                        status.verdict().delayMicros(),
                        // The local store may or may not have swept an empty counter, so it is not consistent here
                        // itself.
                        status.verdict().firstRefusal() && status.verdict().retryAfterMicros() != Micros.NEVER));
    }

    private static List<Object> counts(Receipt receipt) {
        return describe(receipt, status -> List.of(status.used(), status.resetAfterMicros(), status.refundToken()));
    }

    private static List<Object> describe(Receipt receipt, Function<LimitStatus, List<Object>> fields) {
        return List.of(
                receipt.time(),
                receipt.retryAfter(),
                receipt.delay(),
                receipt.blockedFor(),
                IntStream.range(0, receipt.size())
                        .mapToObj(receipt::status)
                        .map(fields)
                        .toList());
    }
}
