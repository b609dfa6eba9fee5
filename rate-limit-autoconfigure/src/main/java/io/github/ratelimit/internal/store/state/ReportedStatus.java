package io.github.ratelimit.internal.store.state;

import io.github.ratelimit.internal.counter.Counter;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.store.CounterStatus;
import io.github.ratelimit.internal.store.Verdict;
import io.github.ratelimit.internal.store.shared.Answer;

/** A key's status on one limit, in the form that a node can use again as time passes. */
final class ReportedStatus extends CounterStatus {

    private boolean wasShort;
    private long queueDelayMicros;
    private boolean unannounced;

    ReportedStatus(Limit limit, Counter counter) {
        super(limit, counter);
    }

    @Override
    protected Verdict verdictWhenShort(long now, long cost, long highest, long maxWaitMicros) {
        wasShort = true;
        queueDelayMicros = highest < 0 ? 0 : queueDelayMicros(now);
        return super.verdictWhenShort(now, cost, highest, maxWaitMicros);
    }

    /** Notes that the cost is not taken. Only a reservation's refusal counts as announced. */
    void decline(boolean reserving) {
        unannounced = wasShort && used > 0 && !counter.hasRefusedSinceServed();
        if (reserving && unannounced && verdict.refuses()) {
            counter.noteRefused();
        }
    }

    void setRefundToken(long token) {
        refundToken = token;
    }

    Answer.Count report(long now) {
        finish(now);
        return new Answer.Count(
                limit(),
                used,
                verdict.delayMicros(),
                queueDelayMicros,
                resetAfterMicros,
                refundToken,
                counter.newest(),
                unannounced);
    }
}
