package io.github.ratelimit.internal.store;

import io.github.ratelimit.internal.counter.Counter;
import io.github.ratelimit.internal.policy.Limit;

/** A key's status on one limit, worked out from its counter. The key's lock is held while it is filled in. */
public class CounterStatus extends LimitStatus {

    public final Counter counter;

    /** Creates the status of a counter that has been advanced to the time of the decision. */
    public CounterStatus(Limit limit, Counter counter) {
        super(limit);
        this.counter = counter;
    }

    public final void readCount(long now) {
        used = counter.used(limit(), now);
    }

    public final void judge(long now, long cost, long maxWaitMicros) {
        readCount(now);
        long highest = limit().highestUseFor(cost);
        if (isShort(highest)) {
            verdict = verdictWhenShort(now, cost, highest, maxWaitMicros);
        }
    }

    protected boolean isShort(long highest) {
        return used > highest;
    }

    /** Returns the verdict on a claim that needs the count to fall to {@code highest}. */
    protected Verdict verdictWhenShort(long now, long cost, long highest, long maxWaitMicros) {
        Limit limit = limit();
        return Verdict.of(
                limit,
                cost,
                highest < 0 ? 0 : counter.untilAtMost(limit, now, highest),
                queueDelayMicros(now),
                maxWaitMicros);
    }

    /** Returns how long until a leaky bucket's queue has room. */
    protected final long queueDelayMicros(long now) {
        Limit limit = limit();
        boolean queueFull = limit.kind() == Limit.Kind.LEAKY_BUCKET && used > limit.queue();
        return queueFull ? counter.untilAtMost(limit, now, limit.queue()) : 0;
    }

    public final void take(long now, long delayMicros, long permits) {
        refundToken = counter.take(limit(), now, delayMicros, permits);
        used += permits;
        counter.noteServed();
    }

    public final void noteIfRefused() {
        if (verdict.refuses() && counter.isInTable() && counter.noteRefused()) {
            verdict = verdict.asFirstRefusal();
        }
    }

    /** Works out when more will be available, after any charge. */
    public void finish(long now) {
        Limit limit = limit();
        long level = Math.min(used, limit.capacity() + limit.queue()) - 1;
        if (level >= 0) {
            resetAfterMicros = counter.untilAtMost(limit, now, level);
        }
    }
}
