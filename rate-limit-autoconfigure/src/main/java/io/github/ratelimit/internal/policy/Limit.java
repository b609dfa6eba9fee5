package io.github.ratelimit.internal.policy;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One bound on a key: a rate, a quota or a concurrency cap. Stores keep only what was used, under {@link #counter()}, and
 * are given the limit with each call, so a changed limit or plan applies at once.
 *
 * @param name the name in headers
 * @param counter names what is counted within a policy; limits with one algorithm and period share it
 * @param count permits per period
 * @param period in microseconds
 * @param capacity the permits that a key may hold: the count, a token bucket's burst, or one for a leaky bucket
 * @param queue how many may wait in a leaky bucket
 * @param calendar a quota's period
 * @param nearFrom the use from which a key is near the limit
 * @param hidden whether it only counts: callers are not told of it
 * @param assured whether it belongs to a plan, whose clients a flood of strangers must not crowd out
 * @param description the limit in words, such as "Limit of 100 per minute"
 */
public record Limit(
        String name,
        String counter,
        Kind kind,
        long count,
        long period,
        long capacity,
        long queue,
        Quota.@Nullable Unit calendar,
        long nearFrom,
        boolean hidden,
        boolean assured,
        String description) {

    /** The most that a counter holds, and the count of a limit that is never reached. Exact as a double. */
    public static final long BOUNDLESS = 1_000_000_000_000_000L;

    /** A quota for each calendar period that only counts, for reading or changing whichever quotas a key has. */
    public static final List<Limit> EVERY_QUOTA = Arrays.stream(Quota.Unit.values())
            .map(unit -> ofQuota("any", new Quota(1, unit), 1).unenforced())
            .toList();

    /** The rate algorithms, and the two other things that are counted. */
    public enum Kind {
        SLIDING_LOG,
        SLIDING_WINDOW,
        FIXED_WINDOW,
        TOKEN_BUCKET,
        LEAKY_BUCKET,
        QUOTA,
        IN_FLIGHT
    }

    public static Limit ofRate(String name, Algorithm algorithm, Rate rate, long capacity, long queue, double warnAt) {
        Kind kind = Kind.valueOf(algorithm.name());
        String counter = kind.name().toLowerCase(Locale.ROOT).replace('_', '-') + ":" + rate.periodSymbol();
        boolean onlyPaces = kind == Kind.LEAKY_BUCKET && queue == 0;
        long nearFrom = onlyPaces ? Long.MAX_VALUE : share(capacity + queue, warnAt);
        return new Limit(
                name,
                counter,
                kind,
                rate.count(),
                rate.periodMicros(),
                rate.count() == 0 ? 0 : capacity,
                queue,
                null,
                nearFrom,
                false,
                false,
                "Limit of " + rate);
    }

    public static Limit ofQuota(String name, Quota quota, double warnAt) {
        Quota.Unit unit = quota.unit();
        return new Limit(
                name,
                "quota:" + unit.word(),
                Kind.QUOTA,
                quota.count(),
                unit.longest(),
                quota.count(),
                0,
                unit,
                share(quota.count(), warnAt),
                false,
                false,
                "Quota of " + quota.count() + " per " + unit.word());
    }

    public static Limit ofConcurrency(String name, long places) {
        return new Limit(
                name,
                "in-flight",
                Kind.IN_FLIGHT,
                places,
                Micros.SECOND,
                places,
                0,
                null,
                Long.MAX_VALUE,
                false,
                false,
                "Limit of " + places + " at a time");
    }

    /** Returns a stand-in for the limits whose counter was stored under this kind and period. Nothing else of it means anything. */
    public static Limit ofShape(Kind kind, long period) {
        return new Limit("", "", kind, 0, period, 0, 0, null, Long.MAX_VALUE, true, false, "");
    }

    private static long share(long whole, double share) {
        return BigDecimal.valueOf(share)
                .multiply(BigDecimal.valueOf(whole))
                .setScale(0, RoundingMode.CEILING)
                .longValue();
    }

    /** Returns a limit that counts what this one counts, and refuses nothing. */
    public Limit unenforced() {
        return new Limit(
                name,
                counter,
                kind,
                BOUNDLESS,
                period,
                BOUNDLESS,
                0,
                calendar,
                Long.MAX_VALUE,
                true,
                assured,
                description);
    }

    /** Returns a limit that counts what this one counts, and lets a key hold another number of permits. */
    public Limit withCapacity(long capacity) {
        return new Limit(
                name, counter, kind, count, period, capacity, queue, calendar, nearFrom, hidden, assured, description);
    }

    Limit withAssurance(boolean assured) {
        return new Limit(
                name, counter, kind, count, period, capacity, queue, calendar, nearFrom, hidden, assured, description);
    }

    /** Returns what a request of this cost adds to the counter. */
    public long weight(long cost) {
        return countsPlaces() ? 1 : cost;
    }

    /** Returns the highest use at which a request of this cost may go ahead; below zero if it never can. */
    public long highestUseFor(long cost) {
        if (capacity == 0) {
            return -1;
        }
        // A leaky bucket lets any request through once it is empty; a costly one delays those behind it.
        return kind == Kind.LEAKY_BUCKET ? 0 : capacity - weight(cost);
    }

    /** Returns whether a permit can be booked for a later time. */
    public boolean bookable() {
        return kind == Kind.SLIDING_LOG || isBucket();
    }

    public boolean isBucket() {
        return kind == Kind.TOKEN_BUCKET || kind == Kind.LEAKY_BUCKET;
    }

    public boolean isRate() {
        return !isQuota() && !countsPlaces();
    }

    /** Returns when the fixed window or calendar period that holds {@code time} ends. */
    public long windowEnd(long time) {
        return calendar != null ? calendar.end(time) : time - Math.floorMod(time, period) + period;
    }

    /** Returns when a permit that is taken at {@code time} stops counting. Not for buckets, where that depends on the level. */
    public long expiryOf(long time) {
        return switch (kind) {
            case SLIDING_WINDOW -> windowEnd(time) + period;
            case FIXED_WINDOW, QUOTA -> windowEnd(time);
            default -> time + period;
        };
    }

    /** Returns the number that callers are shown as the limit. */
    public long shown() {
        return kind == Kind.LEAKY_BUCKET ? count : capacity;
    }

    /** Returns how many more permits a caller gets now, if it is willing to wait {@code maxWaitMicros}. */
    public long remaining(long used, long maxWaitMicros) {
        if (kind == Kind.LEAKY_BUCKET) {
            long turnsInReach = Math.min(queue, (long) ((double) maxWaitMicros * count / period));
            return Math.max(0, Math.min(count, capacity + turnsInReach - used));
        }
        return Math.max(0, capacity - used);
    }

    /** Returns whether a caller who keeps to this limit also keeps to {@code other}. */
    boolean implies(Limit other) {
        boolean comparable = countsPlaces() == other.countsPlaces();
        return comparable
                && capacity <= other.capacity
                && count * Math.ceil((double) other.period / period) <= (double) other.count;
    }

    /** Returns whether this counts the calls in flight, each of which holds one place until it ends. */
    public boolean countsPlaces() {
        return kind == Kind.IN_FLIGHT;
    }

    public boolean isQuota() {
        return kind == Kind.QUOTA;
    }
}
