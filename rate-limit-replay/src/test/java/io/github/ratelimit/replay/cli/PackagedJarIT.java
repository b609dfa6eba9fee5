package io.github.ratelimit.replay.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PackagedJarIT {

    @Test
    void theJarRunsByItselfAndPrintsOnlyItsReport(@TempDir Path folder) throws Exception {
        Path config = Files.writeString(
                folder.resolve("application.yml"), "rate-limit.policies.api: { paths: /**, limit: '${API_RATE}' }");
        Path log = Files.write(
                folder.resolve("access.log.gz"),
                Logs.gzip(Logs.line("203.0.113.1", 0).repeat(5)));
        Path page = folder.resolve("report.html");
        ProcessBuilder command = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Duser.language=de",
                        "-jar",
                        "target/rate-limit-replay.jar",
                        "--config",
                        config.toString(),
                        "--format",
                        "json",
                        "--html",
                        page.toString())
                .redirectInput(log.toFile())
                .redirectErrorStream(true);
        command.environment().keySet().removeIf(name -> name.contains("JAVA_"));
        command.environment().put("API_RATE", "2/minute");

        Process process = command.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);

        assertThat(process.waitFor()).as(output).isZero();
        assertThat(output).startsWith("{").contains("\"refused\" : 3");
        assertThat(page).content(UTF_8).contains("would refuse 3 requests (60.0%)");
    }
}
