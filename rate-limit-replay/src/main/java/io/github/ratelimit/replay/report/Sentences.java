package io.github.ratelimit.replay.report;

import io.github.ratelimit.replay.Words;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The prose that the terminal and the page share. */
final class Sentences {

    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT).withZone(ZoneOffset.UTC);

    private Sentences() {}

    static String traffic(Findings findings) {
        return Words.count(findings.requests(), "request") + " from " + Words.count(findings.clients(), "client") + ", "
                + TIME.format(Instant.parse(findings.from())) + " to " + TIME.format(Instant.parse(findings.to()))
                + " UTC";
    }

    static String verdict(Findings findings, Findings.Result result) {
        String refusals = result.refused() == 0
                ? "would refuse nothing."
                : "would refuse " + Words.count(result.refused(), "request") + " ("
                        + Words.share(result.refused(), findings.requests()) + ") from "
                        + Words.count(result.refusedClients(), "client") + " ("
                        + Words.share(result.refusedClients(), findings.clients()) + ").";
        return result.delayed() == 0
                ? refusals
                : refusals + " It would delay " + Words.count(result.delayed(), "request") + ", by up to "
                        + Words.number(result.longestDelayMillis()) + " ms.";
    }

    /** Returns what the reader must know to trust the numbers. */
    static List<String> caveats(Findings findings) {
        List<String> caveats = new ArrayList<>();
        findings.notReplayed()
                .forEach(each -> caveats.add("Policy '" + each.policy() + "' is not replayed: " + each.reason() + "."));
        caveats.addAll(findings.notes());
        if (findings.unreadable() > 0) {
            caveats.add(Words.count(findings.unreadable(), "line") + " could not be read.");
        }
        findings.firstUnreadable()
                .forEach(line -> caveats.add(line.file() + ", line " + line.line() + ": " + line.reason() + "."));
        return caveats;
    }
}
