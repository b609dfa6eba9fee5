package io.github.ratelimit.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** Starts a real application, with Actuator and its meters on. */
final class Apps {

    /** More than any run can use up. */
    static final long PLENTY = 10_000_000_000L;

    static final String PLENTY_A_MINUTE = PLENTY + "/minute";

    @EnableAutoConfiguration
    static class App {}

    private Apps() {}

    static ConfigurableApplicationContext start(
            WebApplicationType web, Map<String, Object> settings, Class<?>... beans) {
        return builder(web, settings, beans).run();
    }

    static SpringApplicationBuilder builder(WebApplicationType web, Map<String, Object> settings, Class<?>... beans) {
        return new SpringApplicationBuilder(App.class)
                .sources(beans)
                .web(web)
                .bannerMode(Banner.Mode.OFF)
                .properties(
                        "logging.level.root=error",
                        "server.port=0",
                        "server.address=127.0.0.1",
                        "server.shutdown=immediate")
                .properties(settings);
    }

    static String address(int index) {
        return "10." + (index >> 16) + "." + ((index >> 8) & 255) + "." + (index & 255);
    }

    static Path temporaryFile() {
        try {
            Path directory = Files.createTempDirectory(Path.of("benchmarks/target"), "quotas");
            return directory.resolve("quotas");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Runs a class in a JVM of its own, and returns what it printed. */
    static String inOwnProcess(List<String> options, Class<?> main, String... arguments)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(ProcessHandle.current().info().command().orElseThrow());
        command.addAll(options);
        command.add(main.getName());
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.waitFor() != 0) {
            throw new IllegalStateException(output);
        }
        return output;
    }
}
