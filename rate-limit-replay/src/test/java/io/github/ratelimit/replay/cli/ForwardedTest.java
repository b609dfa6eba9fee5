package io.github.ratelimit.replay.cli;

import static io.github.ratelimit.replay.cli.Logs.line;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ForwardedTest {

    private static String proxied(String extras) {
        return line("10.0.0.5", "-", 0, "GET /", 200, extras);
    }

    private static List<String> clients(String log, String... options) {
        String[] args = Stream.concat(Stream.of("--limit", "0/minute"), Stream.of(options))
                .toArray(String[]::new);
        return Run.shares(Run.json(log, args), "topClients");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                " \"-\" \"curl/8.5\" \"198.51.100.1, 203.0.113.9\"",
                " \"-\" \"a \\\"198.51.100.1\\\" b\" rt=0.003 \"203.0.113.9:50001\" \"198.51.100.2\"",
                " \"-\" \"curl/8.5\" 198.51.100.1, 203.0.113.9 0.003",
                " \"198.51.100.1, 203.0.113.9\"",
                " 203.0.113.9"
            })
    void theClientIsTheLastHop(String extras) {
        assertThat(clients(proxied(extras), "--forwarded")).containsExactly("203.0.113.9 1/1");
    }

    @Test
    void trustedProxiesArePassedAndStrangersAreNotBelieved() {
        String log = proxied(" \"198.51.100.1, 203.0.113.9, 10.1.1.1\"")
                + line("192.0.2.1", "-", 0, "GET /", 200, " \"198.51.100.1\"");

        assertThat(clients(log, "--trusted-proxies", "10.0.0.0/8")).containsExactly("192.0.2.1 1/1", "203.0.113.9 1/1");
    }

    @Test
    void theHeaderMayStandInThePeersPlace() {
        assertThat(clients(line("198.51.100.1, 203.0.113.9, 10.1.1.1", 0), "--trusted-proxies", "10.0.0.0/8"))
                .containsExactly("203.0.113.9 1/1");
    }

    @Test
    void whatIsNoAddressCountsUnderTheProxy() {
        String log = proxied(" \"unknown\"") + proxied(" \"-\"") + proxied(" \"203.0.113.9\"");

        assertThat(clients(log, "--forwarded")).containsExactly("10.0.0.5 2/2", "203.0.113.9 1/1");
    }

    @Test
    void aHeaderThatWasIgnoredIsPointedOut() {
        assertThat(Run.of(proxied(" \"203.0.113.9\"")).report())
                .contains("add --forwarded")
                .doesNotContain("203.0.113.9");
        assertThat(Run.of(proxied(" \"-\" \"curl/8.5\" 0.003")).report()).doesNotContain("--forwarded");
    }

    @Test
    void aUserAgentIsNeverTakenForTheHeader() {
        assertThat(Run.of(proxied(" \"-\" \"203.0.113.9\""), "--forwarded").failure())
                .contains("no line has an address in a logged X-Forwarded-For");
    }
}
