package io.github.ratelimit.compatibility;

import static io.github.ratelimit.compatibility.RunningApp.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.abort;

import io.github.ratelimit.RateLimited;
import io.github.ratelimit.test.TestRateLimitClock;
import java.io.File;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Virtual threads need Java 21 and the build only 17, so the checks run in a process of their own. */
class VirtualThreadsTest {

    /** More than a container has worker threads. */
    private static final int CLIENTS = 300;

    /** Jetty runs 200 threads at most, even virtual ones, so only a quarter of those may wait. */
    private static final int WAITERS = Stack.has("jetty") ? 50 : CLIENTS;

    private static final Pattern JAVA_21_OR_LATER = Pattern.compile("JAVA_VERSION=\"(2[1-9]|[3-9][0-9])\\b");

    @RestController
    static class Handlers {

        @GetMapping({"/filtered", "/free"})
        String filtered() {
            return Thread.currentThread().toString();
        }

        @RateLimited(value = "1/minute", key = "param:client", maxWait = "1m")
        @GetMapping("/annotated")
        String annotated() {
            return Thread.currentThread().toString();
        }
    }

    @Test
    void asManyRequestsWaitAsTheContainerCanSpare(@TempDir Path directory) throws Exception {
        Optional<Path> home = newerJava();
        if (home.isEmpty()) {
            String reason = "VIRTUAL THREADS WERE NOT TESTED: there is no Java 21 or later beside "
                    + System.getProperty("java.home") + ". Install one there, or name it in NEWER_JAVA_HOME.";
            System.err.println(reason);
            abort(reason);
        }
        Path log = directory.resolve("log");
        Process checks = new ProcessBuilder(
                        home.orElseThrow().resolve("bin/java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-Dstack=" + System.getProperty("stack"),
                        "-cp",
                        classPathWithoutSecurity(),
                        Checks.class.getName())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            boolean passed = checks.waitFor(3, TimeUnit.MINUTES) && checks.exitValue() == 0;
            assertThat(passed).as(Files.readString(log)).isTrue();
        } finally {
            checks.destroyForcibly();
        }
    }

    /** Spring Security would spend a minute on hashing the password of each request. */
    private static String classPathWithoutSecurity() {
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !Path.of(entry).getFileName().toString().matches("spring-(boot-)?security-.*"))
                .collect(Collectors.joining(File.pathSeparator));
    }

    private static Optional<Path> newerJava() throws IOException {
        String named = System.getenv("NEWER_JAVA_HOME");
        if (named != null) {
            return Optional.of(Path.of(named));
        }
        Path own = Path.of(System.getProperty("java.home"));
        try (Stream<Path> beside = Files.list(own.getParent())) {
            for (Path home : Stream.concat(Stream.of(own), beside.sorted()).toList()) {
                Path release = home.resolve("release");
                if (Files.isRegularFile(release)
                        && JAVA_21_OR_LATER.matcher(Files.readString(release)).find()) {
                    return Optional.of(home);
                }
            }
        }
        return Optional.empty();
    }

    static final class Checks {

        public static void main(String[] arguments) throws InterruptedException {
            try (RunningApp app = RunningApp.start("""
                    spring.threads.virtual.enabled=true
                    rate-limit.policies.slow.paths=/filtered
                    rate-limit.policies.slow.key=param:client
                    rate-limit.policies.slow.limit=1/minute
                    rate-limit.policies.slow.max-wait=1m
                    """, Handlers.class, TestRateLimitClock.class)) {
                TestRateLimitClock clock = app.context().getBean(TestRateLimitClock.class);
                List<String> paths = IntStream.range(0, CLIENTS)
                        .mapToObj(client -> (client % 2 == 0 ? "/filtered" : "/annotated") + "?client=" + client)
                        .toList();
                paths.forEach(path -> assertServedOnVirtualThread(send(app.request(path))));

                List<CompletableFuture<HttpResponse<String>>> responses =
                        paths.stream().map(path -> send(app.request(path))).toList();
                clock.awaitWaiters(WAITERS);
                await().until(() ->
                        responses.stream().filter(CompletableFuture::isDone).count() == CLIENTS - WAITERS);
                assertServedOnVirtualThread(send(app.request("/free")));
                List<CompletableFuture<HttpResponse<String>>> waiting = responses.stream()
                        .filter(response -> !response.isDone())
                        .toList();
                assertThat(waiting).hasSize(WAITERS);

                clock.advance(Duration.ofMinutes(1));
                waiting.forEach(Checks::assertServedOnVirtualThread);
                assertThat(responses)
                        .filteredOn(response -> response.join().statusCode() == 429)
                        .hasSize(CLIENTS - WAITERS);
            }
        }

        private static void assertServedOnVirtualThread(CompletableFuture<HttpResponse<String>> response) {
            assertThat(response.join().body()).startsWith("VirtualThread[");
        }
    }
}
