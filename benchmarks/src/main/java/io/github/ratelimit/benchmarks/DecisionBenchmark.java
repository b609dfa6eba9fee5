package io.github.ratelimit.benchmarks;

import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Threads;
import org.openjdk.jmh.infra.BenchmarkParams;

/** One decision from code, for each {@link Contender}. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init")
public class DecisionBenchmark {

    static final int MANY = 100_000;

    private static final int MAX_KEYS = 250_000;
    private static final int SEQUENCE = 1 << 20;

    @Param
    public Contender contender;

    private ToLongFunction<String> limiter;
    private boolean refuses;
    private String[] keys;
    private int next;

    @Setup
    public void start(BenchmarkParams params) {
        String name = params.getBenchmark();
        refuses = name.endsWith("allRefused");
        limiter = contender.create(refuses ? 1 : name.endsWith("everyKeyNew") ? 100 : Apps.PLENTY, MAX_KEYS);
        IntFunction<String> key = name.endsWith("collidingKeys")
                ? index -> blocks(index, "BB")
                : name.endsWith("ordinaryKeys") ? index -> blocks(index, "Bq") : Apps::address;
        List<String> distinct = IntStream.range(0, MANY).mapToObj(key).toList();
        keys = new Random(1).ints(SEQUENCE, 0, MANY).mapToObj(distinct::get).toArray(String[]::new);
        if (limiter.applyAsLong(keys[0]) < 0) {
            throw new IllegalStateException("The first call was refused");
        }
    }

    /** "Aa" and "BB" have one hash code, and so have all strings of as many such blocks. */
    private static String blocks(int index, String other) {
        return IntStream.range(0, 17)
                .mapToObj(bit -> ((index >> bit) & 1) == 0 ? "Aa" : other)
                .collect(Collectors.joining());
    }

    @TearDown
    public void checkWhatWasMeasured(BenchmarkParams params) {
        if (!params.getBenchmark().endsWith("everyKeyNew") && (limiter.applyAsLong(keys[0]) < 0) != refuses) {
            throw new IllegalStateException(refuses ? "The key was served" : "The key was refused");
        }
    }

    @Benchmark
    public long oneKey() {
        return limiter.applyAsLong(keys[0]);
    }

    @Benchmark
    public long manyKeys() {
        return limiter.applyAsLong(keys[next++ & (SEQUENCE - 1)]);
    }

    @Benchmark
    @Threads(2)
    public long twoThreads() {
        return oneKey();
    }

    @Benchmark
    public long allRefused() {
        return oneKey();
    }

    @Benchmark
    public long everyKeyNew() {
        return limiter.applyAsLong(Integer.toString(next++));
    }

    @Benchmark
    public long collidingKeys() {
        return manyKeys();
    }

    @Benchmark
    public long ordinaryKeys() {
        return manyKeys();
    }
}
