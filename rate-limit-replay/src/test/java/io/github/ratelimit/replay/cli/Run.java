package io.github.ratelimit.replay.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** One run of the command line, in this process. */
record Run(int status, String out, String err) {

    static Run of(String log, String... args) {
        return of(log.getBytes(UTF_8), args);
    }

    static Run of(byte[] log, String... args) {
        return of(new ByteArrayInputStream(log), args);
    }

    static Run of(InputStream log, String... args) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = ReplayCommand.run(args, log, new PrintWriter(out), new PrintWriter(err), false);
        return new Run(status, out.toString(), err.toString());
    }

    static JsonNode json(String log, String... args) {
        Run run = of(
                log,
                Stream.concat(Stream.of("--format", "json"), Stream.of(args)).toArray(String[]::new));
        return JsonMapper.shared().readTree(run.report());
    }

    /** Returns a list of the first result's clients, routes or policies as "name refused/requests". */
    static List<String> shares(JsonNode findings, String list) {
        return findings.at("/results/0/" + list)
                .valueStream()
                .map(each -> each.get("name").asString() + " " + each.get("refused") + "/" + each.get("requests"))
                .toList();
    }

    /** Returns the output of a run that must have succeeded. */
    String report() {
        assertThat(status).as(err).isZero();
        return out;
    }

    /** Returns the message of a run that must have failed without a stack trace. */
    String failure() {
        assertThat(status).as(out).isNotZero();
        assertThat(err).doesNotContain("\tat ");
        return err;
    }
}
