package io.github.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplicationAotProcessor;

/**
 * The bookshop in Spring's AOT mode. This takes the steps of Maven's {@code process-aot} goal in a directory of its own,
 * as the goal leaves generated proxies in {@code target/classes}, where later builds would run them stale.
 */
class AheadOfTimeTest {

    private static final String APP = BookshopApplication.class.getName();
    private static final Pattern PORT = Pattern.compile("(?s)started on port (\\d+).*Started BookshopApplication");

    private final HttpClient http = HttpClient.newHttpClient();

    @TempDir
    Path directory;

    private Programs programs;

    @BeforeEach
    void prepare() {
        programs = new Programs(directory, Duration.ofMinutes(2));
    }

    @AfterEach
    void stop() {
        programs.close();
    }

    @Test
    void theFilterAndTheAnnotationRefuse() throws Exception {
        Process processor = java(
                SpringApplicationAotProcessor.class.getName(), APP, "sources", "resources", "classes", "shop", "shop");
        assertThat(processor.waitFor(3, TimeUnit.MINUTES) && processor.exitValue() == 0)
                .as(log())
                .isTrue();
        compileGeneratedSources();

        Process app = java("-Dspring.aot.enabled=true", APP, "--server.address=127.0.0.1", "--server.port=0");
        await().atMost(Duration.ofMinutes(2))
                .until(() -> !app.isAlive() || PORT.matcher(log()).find());
        Matcher port = PORT.matcher(log());
        assertThat(port.find()).as(log()).isTrue();
        assertThat(log()).contains("Starting AOT-processed BookshopApplication");

        String api = "http://127.0.0.1:" + port.group(1) + "/api";
        assertRefusedAfter(5, api + "/hello");
        assertRefusedAfter(10, api + "/search");
        assertRefusedAfter(4, api + "/books?ids=1,2,3,1,2");
    }

    private void assertRefusedAfter(int allowed, String url) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(url)).build();
        for (int call = 0; call <= allowed; call++) {
            assertThat(http.send(request, HttpResponse.BodyHandlers.discarding())
                            .statusCode())
                    .as("call %d to %s", call + 1, url)
                    .isEqualTo(call < allowed ? 200 : 429);
        }
    }

    private void compileGeneratedSources() throws IOException {
        try (Stream<Path> files = Files.walk(directory.resolve("sources"))) {
            String[] arguments = Stream.concat(
                            Stream.of(
                                    "-proc:none",
                                    "-parameters",
                                    "-cp",
                                    classPath(),
                                    "-d",
                                    directory.resolve("classes").toString()),
                            files.filter(Files::isRegularFile).map(Path::toString))
                    .toArray(String[]::new);
            assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments))
                    .isZero();
        }
    }

    private String classPath() {
        return Stream.concat(
                        Stream.of("classes", "resources")
                                .map(name -> directory.resolve(name).toString()),
                        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                                .filter(entry -> !entry.endsWith("test-classes")))
                .collect(Collectors.joining(File.pathSeparator));
    }

    private Process java(String... arguments) throws IOException {
        return programs.startJava("java", classPath(), arguments);
    }

    private String log() throws IOException {
        return programs.log("java");
    }
}
