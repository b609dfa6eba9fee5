package io.github.ratelimit.replay.run;

import io.github.ratelimit.engine.Meters;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** The engine's own meters, kept in memory: what each policy did. */
public final class PolicyMeters implements Meters {

    private record Name(String policy, Result result) {}

    private final Map<Name, LongAdder> counters = new ConcurrentHashMap<>();

    @Override
    public Runnable requests(String policy, String plan, Result result) {
        return counter(policy, result)::increment;
    }

    @Override
    public Runnable missingKeys(String policy) {
        return () -> {};
    }

    public long count(String policy, Result result) {
        return counter(policy, result).sum();
    }

    private LongAdder counter(String policy, Result result) {
        return counters.computeIfAbsent(new Name(policy, result), name -> new LongAdder());
    }
}
