package io.github.ratelimit.internal.counter;

import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;

/**
 * What one key has used of one limit. Times and waits are in microseconds. The caller supplies the time, and time that runs
 * backwards frees nothing. A counter is not thread-safe: the lock of its key guards it.
 */
public abstract class Counter extends Digest {

    /** A clock that steps back by more than this was wrong before, and nobody is made to wait for it. */
    public static final long LONGEST_STEP_WAITED_OUT = Micros.HOUR;

    private static final byte OUTSIDE_TABLE = 0;
    private static final byte IN_TABLE = 1;
    private static final byte ERASED = 2;

    /** One of the three constants above. An enum's reference would add eight bytes to each sliding log. */
    private byte membership = OUTSIDE_TABLE;

    private boolean refusedSinceServed;

    protected Counter() {
        super(0);
    }

    public static Counter of(Limit limit, SlotMemory slots) {
        return switch (limit.kind()) {
            case SLIDING_LOG -> new LogCounter(slots);
            case SLIDING_WINDOW -> new SlidingWindowCounter();
            case FIXED_WINDOW, QUOTA -> new WindowCounter();
            case TOKEN_BUCKET, LEAKY_BUCKET -> new BucketCounter();
            case IN_FLIGHT -> new InFlightCounter();
        };
    }

    /** Returns whether a time that should have come already can only be from a clock that was wrong. */
    public static boolean isFarAhead(long time, long now) {
        return time > now + LONGEST_STEP_WAITED_OUT;
    }

    /** Frees what has expired by {@code now}. The other methods expect this to have been called with the same time. */
    public abstract void advance(Limit limit, long now);

    /** Returns the permits held, rounded up. */
    public abstract long used(Limit limit, long now);

    /** Returns how long until no more than {@code level} permits are held, where more than that are held now. */
    public abstract long untilAtMost(Limit limit, long now, long level);

    /** Adds permits that are used after {@code delay}, and returns the token by which to refund them. */
    public abstract long take(Limit limit, long now, long delay, long permits);

    /** Adds permits that were used at an earlier {@code time}, unless they have expired. A bucket drains them from now on. */
    public void takeInPast(Limit limit, long now, long time, long permits) {
        take(limit, now, 0, permits);
    }

    /** Gives back as much of a charge as has not expired. */
    public abstract void refund(Limit limit, long now, long refundToken, long permits);

    /** Returns the time from which this equals a new counter. Only the period of {@code limit} is read. */
    public abstract long freshAt(Limit limit);

    /** Returns this counter's state as numbers that are not negative. Databases hold them, so later releases must read them. */
    public abstract long[] save();

    /**
     * Gives a new counter the state that {@link #save} returned.
     *
     * @throws IllegalArgumentException if no counter of this kind saves such numbers
     */
    public abstract void restore(long[] saved);

    protected static void requireSound(boolean sound) {
        if (!sound) {
            throw new IllegalArgumentException("a count is malformed");
        }
    }

    /** Returns what tells the newer part of the count from the older: a log's latest time, or a sliding window's current count. */
    public long newest() {
        return 0;
    }

    /** Returns a counter with the same count that may be advanced under any limit, without effect on later decisions. */
    public Counter forReading() {
        return this;
    }

    /** Treats permits as taken now, if a clock that has stepped back has left them more than {@code tolerance} ahead. */
    public void recallFromFuture(Limit limit, long now, long tolerance) {}

    /** Gives back the memory that this has taken from its {@link SlotMemory}. */
    void releaseSlots() {}

    public final void enterTable(long digest) {
        value = digest;
        membership = IN_TABLE;
    }

    public final void leaveTable() {
        membership = OUTSIDE_TABLE;
        releaseSlots();
    }

    public final boolean isInTable() {
        return membership == IN_TABLE;
    }

    /** Notes that a reset has taken this count away. Its charges can then not be refunded from the count that follows. */
    public final void erase() {
        membership = ERASED;
    }

    public final boolean isErased() {
        return membership == ERASED;
    }

    public final void noteServed() {
        refusedSinceServed = false;
    }

    public final boolean hasRefusedSinceServed() {
        return refusedSinceServed;
    }

    /** Notes a refusal, and returns whether it is the first since the key was served. */
    public final boolean noteRefused() {
        boolean first = !refusedSinceServed;
        refusedSinceServed = true;
        return first;
    }
}
