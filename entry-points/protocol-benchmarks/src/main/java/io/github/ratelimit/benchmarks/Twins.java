package io.github.ratelimit.benchmarks;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ConfigurableApplicationContext;

/** Times a call without a limit and with one. They take turns, so that drift hits both alike. */
final class Twins {
    private static final int WARM_UP_ROUNDS = Integer.getInteger("warmUp", 200);
    private static final int ROUNDS = Integer.getInteger("rounds", 51);
    private static final long TURN_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    /** Makes a call, and throws unless the answer is right. */
    interface Call {
        void make() throws Exception;
    }

    /** The microseconds that a call took in each round. */
    record Times(List<Double> without, List<Double> with) {

        void print(String label) {
            List<Double> shares = IntStream.range(0, with.size())
                    .mapToObj(round -> without.get(round) / with.get(round))
                    .toList();
            Main.row(
                    "%s | %,.2f | %,.2f | %.3f | %.2f to %.2f",
                    label,
                    Main.quartile(without, 2),
                    Main.quartile(with, 2),
                    Main.quartile(shares, 2),
                    Main.quartile(shares, 1),
                    Main.quartile(shares, 3));
        }
    }

    private static final class Side {
        final List<Double> micros = new ArrayList<>();
        final Call call;
        long calls;

        Side(Call call) {
            this.call = call;
        }

        void takeTurn(int batch, boolean isMeasured) throws Exception {
            long before = calls;
            long start = System.nanoTime();
            long elapsed;
            do {
                call.make();
                calls += batch;
                elapsed = System.nanoTime() - start;
            } while (elapsed < TURN_NANOS);
            if (isMeasured) {
                micros.add(elapsed / 1e3 / (calls - before));
            }
        }
    }

    private Twins() {}

    static Times time(ConfigurableApplicationContext app, Call without, Call with) throws Exception {
        return time(app, 1, 1, without, with);
    }

    /**
     * @param batch how many calls each {@link Call} stands for
     * @param decisions how many decisions each of the limited ones takes
     */
    static Times time(ConfigurableApplicationContext app, int batch, int decisions, Call without, Call with)
            throws Exception {
        long before = allowedIn(app);
        Side plain = new Side(without);
        Side limited = new Side(with);
        for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
            for (Side side : round % 2 == 0 ? List.of(plain, limited) : List.of(limited, plain)) {
                side.takeTurn(batch, round >= 0);
            }
        }
        expect(limited.calls * decisions, allowedIn(app) - before);
        return new Times(plain.micros, limited.micros);
    }

    static void expect(Object expected, @Nullable Object actual) {
        if (!expected.equals(actual)) {
            throw new IllegalStateException("Expected " + expected + ", but got " + actual);
        }
    }

    private static long allowedIn(ConfigurableApplicationContext app) {
        return (long)
                app
                        .getBean(MeterRegistry.class)
                        .find("ratelimit.requests")
                        .tag("outcome", "allowed")
                        .counters()
                        .stream()
                        .mapToDouble(Counter::count)
                        .sum();
    }
}
