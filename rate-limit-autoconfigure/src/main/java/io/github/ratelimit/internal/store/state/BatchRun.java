package io.github.ratelimit.internal.store.state;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.internal.counter.Counter;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.store.shared.Batch;
import io.github.ratelimit.internal.store.shared.Operation;
import io.github.ratelimit.internal.store.shared.StateKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** One run of a batch's operations, in order and at one instant, on the states that the caller has locked. */
final class BatchRun {

    /** The first half of a decision: what each limit says. */
    private record Judged(Operation.Decide decision, KeyState state, List<ReportedStatus> statuses, boolean fits) {}

    private final Batch batch;
    private final long now;
    private final Map<StateKey, KeyState> states;
    private final Reply.Builder reply;
    private boolean mustBeDurable;

    BatchRun(Batch batch, long now, Map<StateKey, KeyState> states) {
        this.batch = batch;
        this.now = now;
        this.states = states;
        this.reply = new Reply.Builder(batch.sequence(), now);
    }

    Reply run() {
        for (List<? extends Operation> call : batch.calls()) {
            if (call.get(0) instanceof Operation.Decide) {
                decide(call);
            } else {
                call.forEach(this::change);
            }
        }
        return reply.build();
    }

    /** Returns whether the run has changed a quota or a block, or has reset a key. */
    boolean mustBeDurable() {
        return mustBeDurable;
    }

    /** The decisions of one call are all judged before any is concluded, so that they are granted all or none. */
    private void decide(List<? extends Operation> call) {
        List<Judged> all = new ArrayList<>(call.size());
        boolean granted = true;
        for (Operation operation : call) {
            Judged judged = judge((Operation.Decide) operation);
            granted &= judged.fits() || judged.decision().mode() != Operation.Mode.RESERVE;
            all.add(judged);
        }
        for (Judged judged : all) {
            conclude(judged, granted);
        }
    }

    private Judged judge(Operation.Decide decision) {
        KeyState state = stateOf(decision);
        boolean fits = state.blockedFor(now) == 0;
        List<ReportedStatus> statuses = new ArrayList<>(decision.limits().size());
        for (Limit limit : decision.limits()) {
            ReportedStatus status = statusOf(state, limit, decision.mode() == Operation.Mode.READ);
            status.judge(now, decision.cost(), decision.maxWaitMicros());
            fits &= !status.verdict().refuses();
            statuses.add(status);
        }
        return new Judged(decision, state, statuses, fits);
    }

    private ReportedStatus statusOf(KeyState state, Limit limit, boolean reading) {
        Counter counter = reading ? state.counterOf(limit).forReading() : state.counterOf(limit);
        counter.advance(limit, now);
        return new ReportedStatus(limit, counter);
    }

    private void conclude(Judged judged, boolean granted) {
        boolean reserving = judged.decision().mode() != Operation.Mode.READ;
        boolean taken = granted && reserving && judged.fits();
        long delay = 0;
        for (ReportedStatus status : judged.statuses()) {
            delay = Math.max(delay, status.verdict().delayMicros());
        }
        for (ReportedStatus status : judged.statuses()) {
            if (taken) {
                status.take(now, delay, status.limit().weight(judged.decision().cost()));
                mustBeDurable |= status.limit().isQuota();
            } else {
                status.decline(reserving);
            }
            reply.add(status.report(now));
        }
        endOperation(judged.state(), taken);
    }

    private void change(Operation operation) {
        KeyState state = stateOf(operation);
        if (operation instanceof Operation.Adjust adjust) {
            adjust(state, adjust);
        } else if (operation instanceof Operation.CatchUp catchUp) {
            catchUp(state, catchUp);
        } else if (operation instanceof Operation.Block block) {
            state.blockUntil(now + block.untilMicros() - batch.sentAtMicros());
            mustBeDurable = true;
        } else {
            state.reset(((Operation.Reset) operation).includeQuota(), now);
            mustBeDurable = true;
        }
        endOperation(state, false);
    }

    private void adjust(KeyState state, Operation.Adjust adjust) {
        for (int i = 0; i < adjust.limits().size(); i++) {
            long change = adjust.changes().get(i);
            ReportedStatus status = statusOf(state, adjust.limits().get(i), change == 0);
            status.setRefundToken(adjust.charge().counts().get(i).refundToken());
            if (change > 0) {
                status.take(now, 0, change);
            } else if (change < 0) {
                refund(state, status, -change, adjust.charge().resetStamp());
            }
            reportChange(status, change);
        }
    }

    private void catchUp(KeyState state, Operation.CatchUp catchUp) {
        for (int i = 0; i < catchUp.limits().size(); i++) {
            Limit limit = catchUp.limits().get(i);
            long change = catchUp.changes().get(i);
            ReportedStatus status = statusOf(state, limit, change == 0);
            status.setRefundToken(catchUp.refundToken(limit));
            if (change > 0) {
                status.counter.takeInPast(limit, now, catchUp.chargedAtMicros(), change);
                status.counter.noteServed();
            } else if (change < 0) {
                refund(state, status, -change, catchUp.resetStamp());
            }
            reportChange(status, change);
        }
    }

    private void refund(KeyState state, ReportedStatus status, long permits, long stampOfCharge) {
        if (!state.wasResetSince(stampOfCharge, status.limit(), now)) {
            status.counter.refund(status.limit(), now, status.refundToken(), permits);
        }
    }

    private void reportChange(ReportedStatus status, long change) {
        mustBeDurable |= change != 0 && status.limit().isQuota();
        status.counter.advance(status.limit(), now);
        status.readCount(now);
        reply.add(status.report(now));
    }

    private void endOperation(KeyState state, boolean taken) {
        reply.endOperation(state.blockedFor(now), taken, state.resetStamp());
    }

    private KeyState stateOf(Operation operation) {
        return requireNonNull(states.get(operation.state()));
    }
}
