package io.github.ratelimit.replay.run;

import io.github.ratelimit.replay.Progress;
import io.github.ratelimit.replay.traffic.Request;
import io.github.ratelimit.replay.traffic.Traffic;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/**
 * What the traffic is like, whatever the limits.
 *
 * @param errors the requests that were answered with a 4xx status
 */
public record Profile(Counts requests, Counts errors, List<Peaks> peaks) {

    public static Profile of(Traffic traffic, Progress progress) {
        Counts requests = new Counts(traffic);
        Counts errors = new Counts(traffic);
        for (Request request = traffic.cursor(); request.next(); ) {
            requests.add(request);
            if (request.status() / 100 == 4) {
                errors.add(request);
            }
        }
        return new Profile(
                requests,
                errors,
                Arrays.stream(Peaks.Period.values())
                        .map(period -> new Peaks(traffic, period, progress))
                        .toList());
    }

    /** Returns a rate for each period, each of which alone spares so many thousandths of the clients. */
    public String limitSparing(int thousandths) {
        return peaks.stream()
                .map(each -> Math.max(1, each.sparing(thousandths)) + "/"
                        + each.period().word())
                .collect(Collectors.joining(", "));
    }

    /** Returns 1 or more for a client whose peak in some period looks like abuse. */
    public double excess(int client) {
        double most = 0;
        for (Peaks each : peaks) {
            most = Math.max(most, each.excess(client));
        }
        return most;
    }
}
