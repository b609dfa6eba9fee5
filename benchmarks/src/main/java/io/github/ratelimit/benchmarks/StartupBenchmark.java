package io.github.ratelimit.benchmarks;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.github.ratelimit.RateLimited;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/**
 * Starts an app with one path policy and one annotation, and the same app with Actuator but none of the starter's
 * jars, each in a fresh JVM. The first answer is timed too, so that work which is merely put off still shows.
 */
public final class StartupBenchmark {

    /** One start, counted from the entry to {@code main}. */
    record Start(double readyMillis, double answeredMillis, double classes) {}

    /** Two starts, one straight after the other. */
    record Round(Start without, Start with) {}

    private static final int ROUNDS = Integer.getInteger("rounds", 21);
    private static final Pattern STARTER_JAR = Pattern.compile("(rate-limit|caffeine|ipaddress|hash4j)-");

    @RestController
    static class Handlers {

        @RateLimited("10/minute")
        @GetMapping("/api/search")
        String search() {
            return "ok";
        }
    }

    private StartupBenchmark() {}

    /** The two take turns at going first, so that drift hits both alike. */
    static List<Round> run() throws IOException, InterruptedException {
        // Brings the jars into the page cache.
        inOwnProcess(true);
        List<Round> rounds = new ArrayList<>();
        for (int round = 0; round < ROUNDS; round++) {
            boolean limitedFirst = round % 2 == 0;
            Start first = inOwnProcess(limitedFirst);
            Start second = inOwnProcess(!limitedFirst);
            rounds.add(limitedFirst ? new Round(second, first) : new Round(first, second));
        }
        return rounds;
    }

    private static Start inOwnProcess(boolean limited) throws IOException, InterruptedException {
        String output =
                Apps.inOwnProcess(List.of("-cp", classPath(limited)), StartupBenchmark.class, String.valueOf(limited));
        double[] figures = output.lines().mapToDouble(Double::parseDouble).toArray();
        return new Start(figures[0], figures[1], figures[2]);
    }

    private static String classPath(boolean limited) {
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> limited
                        || !STARTER_JAR
                                .matcher(Path.of(entry).getFileName().toString())
                                .lookingAt())
                .collect(Collectors.joining(File.pathSeparator));
    }

    /** Starts the app and prints the figures of a {@link Start}. The argument says whether it should have limits. */
    public static void main(String[] arguments) throws IOException {
        long began = System.nanoTime();
        boolean limited = Boolean.parseBoolean(arguments[0]);
        Map<String, Object> settings =
                Map.of("rate-limit.policies.api.paths", "/api/**", "rate-limit.policies.api.limit", "100/minute");
        try (ConfigurableApplicationContext app = Apps.start(WebApplicationType.SERVLET, settings, Handlers.class)) {
            long ready = System.nanoTime();
            int classes = ManagementFactory.getClassLoadingMXBean().getLoadedClassCount();
            String answer = search(app.getEnvironment().getRequiredProperty("local.server.port", Integer.class));
            long answered = System.nanoTime();
            if (!answer.startsWith("HTTP/1.1 200") || answer.contains("RateLimit-Remaining: 9\r\n") != limited) {
                throw new IllegalStateException(answer);
            }
            System.out.println((ready - began) / 1e6 + "\n" + (answered - began) / 1e6 + "\n" + classes);
        }
    }

    /** A bare socket, as an HTTP client's own start-up would be counted. */
    private static String search(int port) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.getOutputStream().write("GET /api/search HTTP/1.0\r\n\r\n".getBytes(US_ASCII));
            return new String(socket.getInputStream().readAllBytes(), US_ASCII);
        }
    }
}
