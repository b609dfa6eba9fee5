package io.github.ratelimit.replay.cli;

import static io.github.ratelimit.replay.cli.Logs.line;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class LimitTest {

    private static final String A = "203.0.113.1";
    private static final String B = "203.0.113.2";

    @Test
    void saysHowManyAreRefusedWhoTheyAreAndWhere() {
        String log = line(A, 0, "GET /users/1", 200).repeat(3)
                + line(A, 1, "POST /users/2", 200).repeat(2)
                + line(B, 1);

        assertThat(Run.of(log, "--limit", "2/minute").report()).isEqualToNormalizingNewlines("""
                6 requests from 2 clients, 2026-05-18 00:00:00 to 2026-05-18 00:00:01 UTC

                2/minute would refuse 3 requests (50.0%) from 1 client (50.0%).

                Most refused clients
                  Client       Requests  Refused  Share
                  203.0.113.1         5        3  60.0%

                Most refused routes
                  Route             Requests  Refused  Share
                  POST /users/{id}         2        2   100%
                  GET /users/{id}          3        1  33.3%
                """);
        JsonNode json = Run.json(log, "--limit", "2/minute");
        assertThat(json.get("requests").asInt()).isEqualTo(6);
        assertThat(json.get("refused").asInt()).isEqualTo(3);
    }

    @ParameterizedTest
    @CsvSource({"sliding-log, 10", "fixed-window, 0", "sliding-window, 10", "token-bucket, 10", "leaky-bucket, 18"})
    void eachAlgorithmMeetsABurstAcrossAWindowsEdge(String algorithm, int refused) {
        String log = line(A, 59).repeat(10) + line(A, 60).repeat(10);

        assertThat(Run.json(log, "--limit", "10/minute", "--algorithm", algorithm)
                        .get("refused")
                        .asInt())
                .isEqualTo(refused);
    }

    @Test
    void aHeldRequestIsDelayedAndNotRefused() {
        assertThat(Run.of(line(A, 0).repeat(4), "--limit", "5/second", "--algorithm", "leaky-bucket")
                        .report())
                .contains("would refuse nothing. It would delay 3 requests, by up to 600 ms.");
    }

    @Test
    void limitsAreComparedWithoutSharingCounts() {
        JsonNode json = Run.json(
                line(A, 0).repeat(5) + line(A, 1).repeat(5), "--limit", "8/minute", "--limit", "2/second, 3/minute");

        assertThat(json.get("results")
                        .valueStream()
                        .map(result -> result.get("refused").asInt()))
                .containsExactly(2, 7);
        assertThat(json.has("refused")).isFalse();
    }

    @Test
    void theOrderOfLinesMakesNoDifference() {
        List<String> lines = new ArrayList<>(Logs.shop(200).lines().toList());
        JsonNode expected = Run.json(String.join("\n", lines), "--limit", "5/minute");
        Collections.shuffle(lines, new Random(1));
        JsonNode shuffled = Run.json(String.join("\n", lines), "--limit", "5/minute");

        assertThat(expected.get("refused").asInt()).isPositive();
        assertThat(Run.shares(shuffled, "topClients")).isEqualTo(Run.shares(expected, "topClients"));
        assertThat(shuffled.at("/results/0/refusedOverTime")).isEqualTo(expected.at("/results/0/refusedOverTime"));
    }

    @Test
    void aSpentClientStaysSpentThroughSweeps() {
        StringBuilder log = new StringBuilder(line(A, 0));
        for (int i = 0; i < 60_000; i++) {
            log.append(line("10.0." + i / 256 + "." + i % 256, i));
        }

        assertThat(Run.shares(Run.json(log + line(A, 80_000), "--limit", "1/day"), "topClients"))
                .containsExactly(A + " 1/2");
    }

    @Test
    void addressesAreCountedAsTheApplicationCountsThem() {
        String log = line("2001:db8:0:1::1", 0)
                + line("2001:db8:0:2::9", 0)
                + line(A, 0)
                + line("::ffff:" + A, 0)
                + line("Crawler.example.com", 0)
                + line("crawler.example.com", 0)
                + line("other.example.com", 0);

        assertThat(Run.shares(Run.json(log, "--limit", "1/minute"), "topClients"))
                .containsExactly("2001:db8::/56 1/2", A + " 1/2", "crawler.example.com 1/2");
    }

    @Test
    void probesPreflightsAndNoiseAreNeverLimited() {
        String log = line(A, 0, "GET /actuator/health/liveness", 200)
                + line(A, 0, "OPTIONS /api", 204)
                + line(A, 0, "\\x16\\x03\\x01", 400)
                + line(A, 0, "OPTIONS /api", 405);

        assertThat(Run.of(log, "--limit", "0/minute").report())
                .contains("No limit applies to 3 requests", "would refuse 1 request ");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --limit 10/fortnight                                  | is not a unit
            --limit 100/M                                         | Option: --limit
            --limit 1/s --algorithm token-buckit                  | Did you mean 'token-bucket'?
            --limit 1/s --burst 5 --algorithm fixed-window        | Only the token bucket has a burst
            --algorithm fixed-window                              | need a --limit
            --profile prod                                        | needs a --config
            --top 0                                               | 1 or more
            --trusted-proxies proxy.example.com                   | Invalid --trusted-proxies
            --html no/such/folder/report.html                     | Cannot write
            no-such.log                                           | Cannot read no-such.log: there is no such file
            --config no-such.yml                                  | Cannot read no-such.yml: there is no such file
            """)
    void aWrongOptionIsRefusedWithItsCause(String args, String cause) {
        assertThat(Run.of(line(A, 0), args.split(" ", -1)).failure()).contains(cause);
    }

    @Test
    void thePageNeverReplacesALog(@TempDir Path folder) throws IOException {
        Path log = Files.writeString(folder.resolve("access.log"), line(A, 0));

        assertThat(Run.of(line(A, 0), "--html", log.toString()).failure()).contains("would overwrite");
        assertThat(log).hasContent(line(A, 0));
    }
}
