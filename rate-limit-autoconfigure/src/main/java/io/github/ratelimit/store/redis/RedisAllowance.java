package io.github.ratelimit.store.redis;

import io.github.ratelimit.policy.Key;
import io.github.ratelimit.policy.Limit;
import io.github.ratelimit.policy.OnStoreFailure;
import io.github.ratelimit.store.Allowance;
import io.github.ratelimit.store.Receipt;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/** Decides one policy's limits: from a remembered answer, else in Redis, else by the fall-back. */
final class RedisAllowance implements Allowance {

    private final String policy;
    private final List<Limit> limits;
    private final OnStoreFailure onFailure;
    private final KeyLayout layout;
    private final RecentAnswers recent;
    private final Dispatcher dispatcher;
    private final Fallback fallback;
    private final RedisMeters meters;

    RedisAllowance(
            String policy,
            List<Limit> limits,
            OnStoreFailure onFailure,
            KeyLayout layout,
            RecentAnswers recent,
            Dispatcher dispatcher,
            Fallback fallback,
            RedisMeters meters) {
        this.policy = policy;
        this.limits = limits;
        this.onFailure = onFailure;
        this.layout = layout;
        this.recent = recent;
        this.dispatcher = dispatcher;
        this.fallback = fallback;
        this.meters = meters;
    }

    @Override
    public Receipt reserve(Key key, long cost, long patience) {
        return decide(key, cost, patience, true);
    }

    @Override
    public Receipt peek(Key key, long cost, long patience) {
        return decide(key, cost, patience, false);
    }

    private Receipt decide(Key key, long cost, long patience, boolean reserving) {
        Call call = Call.decide(layout.state(policy, key), limits, cost, patience, reserving);
        Receipt remembered = call.asksForUsage() || !dispatcher.isUp() ? null : recent.recall(call, key);
        if (remembered != null) {
            meters.remembered();
            return remembered;
        }

        Answer answer = dispatcher.ask(call);
        if (answer != null) {
            return answer.receipt(key, patience, 0, reserving);
        }
        meters.fallback(onFailure);
        return fallback.decide(policy, key, call, onFailure);
    }

    @Override
    public boolean refusedLately(Key key) {
        return recent.refused(layout.state(policy, key));
    }

    @Override
    public void adjust(Receipt receipt, ToLongFunction<Limit> change) {
        StateKey state = layout.state(policy, receipt.key());
        if (receipt instanceof Fallback.OfflineReceipt offline) {
            fallback.adjust(state, limits, offline, change);
            return;
        }
        long[] changes = limits.stream().mapToLong(change).toArray();
        long[] marks = new long[changes.length];
        Arrays.setAll(marks, i -> receipt.standing(i).mark());
        if (Arrays.stream(changes).allMatch(permits -> permits == 0)) {
            return;
        }
        Call call = Call.adjust(state, limits, changes, marks);
        // A place may be given back on the Redis client's own thread, which must not wait. The lane keeps the order.
        if (dispatcher.isUp()
                && IntStream.range(0, changes.length)
                        .allMatch(i -> changes[i] == 0 || limits.get(i).kind() == Limit.Kind.IN_FLIGHT)) {
            dispatcher.post(call);
        } else {
            dispatcher.ask(call);
        }
    }
}
