package io.github.ratelimit.replay.cli;

import static io.github.ratelimit.replay.cli.Logs.line;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class InputTest {

    private static final String A = "203.0.113.1";
    private static final String CLEAN = line(A, 0) + line(A, 30) + line("203.0.113.2", 30) + line(A, 59) + line(A, 60);

    static Stream<Arguments> savedDifferently() throws IOException {
        String inIndia = Logs.time(59, ZoneOffset.of("+05:30"));
        return Stream.of(
                variant("byte-order mark", "\uFEFF" + CLEAN),
                variant("Windows line ends", CLEAN.replace("\n", "\r\n")),
                variant("old Mac line ends", CLEAN.replace("\n", "\r")),
                variant("empty rows", "\n" + CLEAN.replace("\n", "\n \t\n\n")),
                variant("no last line end", CLEAN.strip()),
                variant(
                        "tabs and spaces",
                        CLEAN.replace(" \"GET", "\t \"GET").replace(A, "  " + A).replace("- -", "-\u00A0-")),
                variant("zeros from rotation", "\0".repeat(300_000) + CLEAN + "\u001A"),
                variant("mixed time zones", CLEAN.replace(Logs.time(59, ZoneOffset.UTC), inIndia)),
                variant("ISO times", CLEAN.replaceAll("18/May/2026:(\\S+) \\+0000", "2026-05-18T$1+00:00")),
                variant("fractions of a second", CLEAN.replace(" +0000", ".000 +0000")),
                variant("combined format", CLEAN.replace("\n", " \"-\" \"Bot [\\\"x\\\"] 200 \\\\\"\n")),
                variant("a virtual host first", CLEAN.replaceAll("(?m)^2", "shop.example.com:443 2")),
                variant("a container's tag first", CLEAN.replaceAll("(?m)^2", "web-1  | 2")),
                variant("a user with a space", CLEAN.replace("- -", "- Ann [admin] Lee")),
                variant("colour codes", CLEAN.replaceFirst(A, "\u001B[01;31m\u001B[K" + A + "\u001B[m")),
                variant("no size", CLEAN.replace(" 512", " -")),
                variant("whole URLs", CLEAN.replace("GET /", "GET http://ann:pw@example.com/")),
                Arguments.argumentSet(
                        "stray bytes",
                        CLEAN.replace(A, "\u00FF" + A)
                                .replace("GET /", "GET /\u00C3\u0001")
                                .getBytes(ISO_8859_1)),
                Arguments.argumentSet("UTF-16", CLEAN.replace("\n", "\r\n").getBytes(UTF_16)),
                Arguments.argumentSet("gzip", Logs.gzip(CLEAN)));
    }

    private static Arguments variant(String name, String log) {
        return Arguments.argumentSet(name, log.getBytes(UTF_8));
    }

    @ParameterizedTest
    @MethodSource("savedDifferently")
    void givesTheSameResultAsACleanLog(byte[] log) {
        assertThat(Run.of(log, "--limit", "2/minute").report())
                .contains("would refuse 1 request ")
                .isEqualTo(Run.of(CLEAN, "--limit", "2/minute").report());
    }

    @Test
    void fractionsOfASecondCount() {
        String log = Stream.of("00:00.5", "00:01.499999", "00:01.500")
                .map(time -> line(A, 0).replace("00:00 +", time + " +"))
                .collect(Collectors.joining());

        JsonNode json = Run.json(log, "--limit", "1/second");

        assertThat(json.get("refused").asInt()).isEqualTo(1);
        assertThat(json.get("to").asString()).isEqualTo("2026-05-18T00:00:01.500Z");
    }

    @Test
    void severalFilesAreOneLog(@TempDir Path folder) throws IOException {
        Path newer = Files.writeString(folder.resolve("access.log"), line(A, 2));
        Path empty = Files.writeString(folder.resolve("access.log.1"), "");
        Path older = Files.write(folder.resolve("access.log.2.gz"), Logs.gzip(line(A, 0)));

        JsonNode json = Run.json(
                line(A, 1),
                "--limit",
                "1/minute",
                newer.toString(),
                empty.toString(),
                older.toString(),
                "-",
                newer.toString());

        assertThat(Run.shares(json, "topClients")).containsExactly(A + " 2/3");
    }

    @Test
    void everyGzipMemberInAPipeIsRead() throws IOException {
        InputStream pipe = new SequenceInputStream(
                new ByteArrayInputStream(Logs.gzip(CLEAN)), new ByteArrayInputStream(Logs.gzip(CLEAN)));

        assertThat(Run.of(pipe).report()).startsWith("10 requests");
    }

    @Test
    void gzipThatIsCutShortIsAnError() throws IOException {
        assertThat(Run.of(Arrays.copyOf(Logs.gzip(CLEAN), 40)).failure()).contains("cut short");
    }

    @Test
    void unreadableLinesAreCountedAndTheFirstFewShownByNumber() {
        String log = line(A, 0) + "password=hunter2\n\n" + line(A, 0).replace("18/May", "31/Apr")
                + line(A, 0).substring(0, 55) + "\n" + line(A, 0, "GET /" + "x".repeat(200_000), 200) + line("=1+1", 0)
                + "noise\n".repeat(4);

        assertThat(Run.of(log.replace("\n", "\r\n"), "--limit", "1/minute").report())
                .startsWith("1 request from")
                .contains(
                        "9 lines could not be read",
                        "line 2: it has no [time]",
                        "line 4: its time",
                        "line 5: no status",
                        "line 6: it is longer",
                        "line 7: it does not start")
                .doesNotContain("line 8", "hunter2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "\n\n", "{\"ip\": \"203.0.113.1\"}\n"})
    void aLogWithNoReadableLineShowsTheExpectedFormat(String log) {
        assertThat(Run.of(log).failure()).contains("standard input", "+0000] \"GET /api/orders HTTP/1.1\" 200 512");
    }

    @Test
    void aFileOfAnotherKindAmongLogsIsAnError(@TempDir Path folder) throws IOException {
        Path errors = Files.writeString(folder.resolve("error.log"), "2026/05/18 00:00:00 [error] 7#7: boom\n");

        assertThat(Run.of(CLEAN, "-", errors.toString()).failure()).contains("No line of " + errors);
    }

    @Test
    void damagedLinesNeverStopTheRun() {
        Random random = new Random(3);
        String whole = line(
                        "10.0.0.1",
                        "ann",
                        0,
                        "GET /a/../b%20c;x=1?q=%41",
                        200,
                        " \"-\" \"curl\" \"203.0.113.1, 10.0.0.2\"")
                .strip();
        String marks = " \"[]\\/%;?,:-.09é";
        StringBuilder log = new StringBuilder();
        for (int i = 0; i < 20_000; i++) {
            StringBuilder damaged = new StringBuilder(whole);
            for (int edit = 0; edit < 3; edit++) {
                int at = random.nextInt(damaged.length());
                int mark = random.nextInt(marks.length());
                damaged.replace(
                        at, at + random.nextInt(i % 2 == 0 ? 2 : 30), marks.substring(mark, mark + random.nextInt(2)));
                damaged.append(damaged.isEmpty() ? "x" : "");
            }
            log.append(damaged.toString().isBlank() ? "x" : damaged).append('\n');
        }

        JsonNode json = Run.json(log.toString(), "--limit", "1/minute", "--forwarded");

        assertThat(json.get("requests").asInt())
                .isPositive()
                .isEqualTo(20_000 - json.get("unreadable").asInt());
    }

    @Test
    void secretsInALineReachNoReport(@TempDir Path folder) throws IOException {
        String log = Stream.of(
                        "/a?key=s3cret",
                        "/b;jsessionid=s3cret",
                        "/c&token=s3cret",
                        "/d%3Fkey=s3cret",
                        "/reset/s3cretA8f0Qz71LmX",
                        "/users/s3cret@example.com",
                        "https://ann:s3cret@example.com/e")
                .map(target ->
                        line(A, "s3cret", 0, "GET " + target, 200, " \"https://example.com/?s3cret\" \"s3cret\""))
                .collect(Collectors.joining());
        Path page = folder.resolve("report.html");

        String text =
                Run.of(log, "--limit", "0/minute", "--html", page.toString()).report();

        assertThat(List.of(text, Run.json(log, "--limit", "0/minute").toString(), Files.readString(page)))
                .allSatisfy(report ->
                        assertThat(report).contains("GET /e", "GET /reset/{id}").doesNotContain("s3cret"));
    }

    @Test
    void logTextCannotSteerATerminalOrStartAFormula() {
        String log = line(A, 0, "GET /\u001B[2J\u009B\u202E<script>", 200)
                + line(A, 0, "=cmd|'/c calc'!A1", 400)
                + line("=HYPERLINK(1)", 0);

        assertThat(Run.of(log, "--limit", "0/minute").report())
                .contains("GET /[2J<script>")
                .doesNotContain("\u001B", "\u009B", "\u202E", "=");
        assertThat(Run.shares(Run.json(log, "--limit", "0/minute"), "topRoutes"))
                .containsExactly("GET /[2J<script> 1/1");
    }
}
