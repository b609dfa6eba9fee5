package io.github.ratelimit.replay.report;

import java.io.PrintWriter;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.SerializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** The report for programs. It is ASCII, so the terminal's encoding cannot change it. */
public final class JsonReport {

    private JsonReport() {}

    public static void write(Findings findings, PrintWriter out) {
        out.println(JsonMapper.builder()
                .enable(SerializationFeature.INDENT_OUTPUT)
                .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
                .build()
                .writeValueAsString(findings));
    }
}
