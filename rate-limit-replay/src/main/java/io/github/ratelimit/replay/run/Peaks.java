package io.github.ratelimit.replay.run;

import io.github.ratelimit.replay.Progress;
import io.github.ratelimit.replay.traffic.Request;
import io.github.ratelimit.replay.traffic.Traffic;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** The most requests that each client made within any one period: the lowest sliding-log limit that spares it. */
public final class Peaks {

    /** The periods that peaks are measured for. */
    public enum Period {
        SECOND(1_000, 10),
        MINUTE(60_000, 60),
        HOUR(3_600_000, 600);

        private final long millis;

        /** A peak below this is no abuse, however quiet the others are. */
        private final int harmless;

        Period(long millis, int harmless) {
            this.millis = millis;
            this.harmless = harmless;
        }

        public String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** An outlier's peak is at least this many times the peak that 95% of clients keep to. */
    public static final int OUTLIER_FACTOR = 5;

    private final Period period;
    private final int[] byClient;

    /** Of the clients that a limit could apply to. */
    private final int[] ascending;

    /** Slides a window over the traffic: one cursor adds the requests that enter it, another drops those that leave. */
    Peaks(Traffic traffic, Period period, Progress progress) {
        this.period = period;
        this.byClient = new int[traffic.clients().size()];
        int[] inWindow = new int[byClient.length];
        Request entering = traffic.cursor();
        Request leaving = traffic.cursor();
        leaving.next();
        for (long done = 0; entering.next(); done++) {
            for (long expired = entering.epochMillis() - period.millis;
                    leaving.epochMillis() <= expired;
                    leaving.next()) {
                inWindow[leaving.client()] -= leaving.isExempt() ? 0 : 1;
            }
            if (!entering.isExempt()) {
                int client = entering.client();
                byClient[client] = Math.max(byClient[client], ++inWindow[client]);
            }
            if (Progress.isDue(done)) {
                progress.show("Finding peaks per " + period.word(), done, traffic.requests());
            }
        }
        this.ascending =
                Arrays.stream(byClient).filter(peak -> peak > 0).sorted().toArray();
    }

    public Period period() {
        return period;
    }

    public int of(int client) {
        return byClient[client];
    }

    /** Returns the lowest count that at least so many thousandths of the clients keep to. */
    public int sparing(int thousandths) {
        return ascending.length == 0 ? 0 : ascending[(int) ((ascending.length * (long) thousandths + 999) / 1_000) - 1];
    }

    /** Returns the client's peak as a multiple of the least that makes an outlier. */
    public double excess(int client) {
        // Rounded down, so that among a few clients the busiest is not its own yardstick.
        long usual = ascending.length == 0 ? 0 : ascending[(int) ((ascending.length - 1) * 95L / 100)];
        return (double) byClient[client] / Math.max(period.harmless, OUTLIER_FACTOR * usual);
    }

    /** Returns how many clients have a peak of 1, of 2, of 3 to 4, of 5 to 8, and so on. */
    public List<Long> histogram() {
        long[] clients = new long[binOf(Math.max(1, sparing(1_000))) + 1];
        Arrays.stream(ascending).forEach(peak -> clients[binOf(peak)]++);
        return Arrays.stream(clients).boxed().toList();
    }

    static int binOf(int peak) {
        return Integer.SIZE - Integer.numberOfLeadingZeros(peak - 1);
    }
}
