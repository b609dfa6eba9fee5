package io.github.ratelimit.replay.cli;

import static io.github.ratelimit.replay.cli.Logs.line;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class SuggestionTest {

    @Test
    void aPeakIsTheMostInAnyPeriodWhereverItStarts() {
        String client = "203.0.113.1";
        String log = line(client, 50).repeat(3)
                + line(client, 70).repeat(2)
                + line(client, 110)
                + line(client, 3_649)
                + line(client, 3_650);

        assertThat(Run.json(log).at("/busiest/0/peaks")).hasToString("{\"second\":3,\"minute\":5,\"hour\":7}");
    }

    @Test
    void eachSuggestedRateIsTheLowestThatSparesItsShare() {
        String log = Logs.shop(1_200);
        JsonNode found = Run.json(log);
        int clients = found.get("clients").asInt();
        JsonNode minute = found.at("/peaks/1");

        Map.of("spares99", clients / 100, "spares999", clients / 1_000).forEach((share, mostRefused) -> {
            int rate = minute.get(share).asInt();
            JsonNode tried = Run.json(log, "--limit", rate + "/minute", "--limit", (rate - 1) + "/minute");
            assertThat(tried.at("/results/0/refusedClients").asInt()).isLessThanOrEqualTo(mostRefused);
            assertThat(tried.at("/results/1/refusedClients").asInt()).isGreaterThan(mostRefused);
        });
        assertThat(found.get("outliers")
                        .valueStream()
                        .map(client -> client.get("name").asString()))
                .containsExactlyInAnyOrder("203.0.113.9", "192.0.2.77");
    }

    @Test
    void thePrintedYamlCanBePastedAndDoesWhatWasSaid(@TempDir Path folder) throws IOException {
        String log = Logs.shop(300);
        String report = Run.of(log).report();
        Path config =
                Files.writeString(folder.resolve("application.yml"), report.substring(report.indexOf("# To paste")));

        assertThat(Run.json(log, "--config", config.toString()).get("refused").asInt())
                .isPositive()
                .isEqualTo(Run.json(log).at("/results/0/refused").asInt());
    }

    @Test
    void theManualShowsWhatIsPrinted() throws IOException {
        String log = Logs.shop(3_000);
        String printed = (Run.of(log, "--limit", "30/minute", "--top", "3").report()
                        + Run.of(log).report())
                .replace("\r", "");
        List<String> examples = Pattern.compile("(?s)(?:```text|```yaml|report.html access.log)\n(.*?)```")
                .matcher(Files.readString(Path.of("../docs/replay.md")))
                .results()
                .map(example -> example.group(1))
                .toList();

        assertThat(examples)
                .hasSize(4)
                .allSatisfy(example -> assertThat(printed).contains(example));
    }

    @Test
    void quietTrafficHasNoOutliers() {
        assertThat(Run.of(line("203.0.113.1", 0).repeat(9) + line("203.0.113.2", 0))
                        .report())
                .contains("No client's peak looks like abuse.");
    }
}
