package io.github.ratelimit.replay.run;

import io.github.ratelimit.replay.traffic.Request;
import io.github.ratelimit.replay.traffic.Traffic;
import java.util.Arrays;

/** Requests of some kind, counted by client, by route and over time. */
public final class Counts {

    public final int[] byClient;
    public final long[] byRoute;
    public final long[] byStep;
    public final Timeline timeline;

    Counts(Traffic traffic) {
        this.timeline = Timeline.of(traffic.first(), traffic.last());
        this.byClient = new int[traffic.clients().size()];
        this.byRoute = new long[traffic.routes().size()];
        this.byStep = new long[timeline.steps()];
    }

    void add(Request request) {
        byClient[request.client()]++;
        byRoute[request.route()]++;
        byStep[timeline.stepOf(request.epochMillis())]++;
    }

    void addAll(Counts other) {
        Arrays.setAll(byClient, i -> byClient[i] + other.byClient[i]);
        Arrays.setAll(byRoute, i -> byRoute[i] + other.byRoute[i]);
        Arrays.setAll(byStep, i -> byStep[i] + other.byStep[i]);
    }

    public long total() {
        return Arrays.stream(byStep).sum();
    }

    /** Returns how many clients have any. */
    public long clients() {
        return Arrays.stream(byClient).filter(count -> count > 0).count();
    }
}
