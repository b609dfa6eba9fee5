package io.github.ratelimit.replay.report;

import io.github.ratelimit.replay.rules.Scenario;
import io.github.ratelimit.replay.run.Profile;
import java.util.List;
import java.util.stream.Stream;

/** The limits that the clients' peaks suggest. */
final class Suggestion {

    private final String strict;
    private final String lenient;

    /** With fewer than a thousand clients, sparing 99.9% means sparing the worst of them too. */
    private final boolean manyClients;

    Suggestion(Profile profile, int clients) {
        this.strict = profile.limitSparing(990);
        this.lenient = profile.limitSparing(999);
        this.manyClients = clients >= 1_000;
    }

    List<Scenario> scenarios() {
        return Stream.of(strict, lenient)
                .distinct()
                .map(limit -> Scenario.ofLimit(limit, null, null))
                .toList();
    }

    String yaml() {
        return """
                rate-limit:
                  policies:
                    per-address:
                      paths: /**
                      limit: [%s]  # each spares %s of clients
                      mode: shadow  # only watches; remove this line to enforce
                """.formatted(manyClients ? lenient : strict, manyClients ? "99.9%" : "99%");
    }
}
