package io.github.ratelimit.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.springframework.context.ConfigurableApplicationContext;

/** Loads URLs on loopback with wrk. They take turns, so that drift hits all alike. */
final class Wrk {
    private static final int WARM_UP_ROUNDS = Integer.getInteger("warmUp", 5);
    private static final int ROUNDS = Integer.getInteger("rounds", 15);
    private static final Pattern THROUGHPUT = Pattern.compile("Requests/sec:\\s+([0-9.]+)");

    private Wrk() {}

    static String url(ConfigurableApplicationContext app, String route) {
        return "http://127.0.0.1:" + app.getEnvironment().getProperty("local.server.port") + "/" + route;
    }

    /** Prints each route's rate, and its share of the first one's. Only a route named "refused" may be, and must be. */
    static void compare(int connections, Map<String, String> urls) throws IOException, InterruptedException {
        Map<String, List<Double>> routes = new LinkedHashMap<>();
        for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
            for (Map.Entry<String, String> route : urls.entrySet()) {
                double rate = run(
                        route.getValue(),
                        connections,
                        round < 0 ? 2 : 1,
                        route.getKey().equals("refused"));
                if (round >= 0) {
                    routes.computeIfAbsent(route.getKey(), absent -> new ArrayList<>())
                            .add(rate);
                }
            }
        }
        Map.Entry<String, List<Double>> baseline = routes.entrySet().iterator().next();
        Main.heading("route", "requests a second", "share of " + baseline.getKey(), "middle half of the rounds");
        routes.forEach((route, rounds) -> {
            List<Double> shares = IntStream.range(0, rounds.size())
                    .mapToObj(round -> rounds.get(round) / baseline.getValue().get(round))
                    .toList();
            Main.row(
                    "%s | %,.0f | %.3f | %.2f to %.2f",
                    route,
                    Main.quartile(rounds, 2),
                    Main.quartile(shares, 2),
                    Main.quartile(shares, 1),
                    Main.quartile(shares, 3));
        });
    }

    private static double run(String url, int connections, int seconds, boolean refused)
            throws IOException, InterruptedException {
        Process wrk = new ProcessBuilder("wrk", "-t1", "-c" + connections, "-d" + seconds + "s", url)
                .redirectErrorStream(true)
                .start();
        String output = new String(wrk.getInputStream().readAllBytes(), UTF_8);
        Matcher throughput = THROUGHPUT.matcher(output);
        if (wrk.waitFor() != 0 || !throughput.find() || output.contains("Non-2xx") != refused) {
            throw new IllegalStateException(output);
        }
        return Double.parseDouble(throughput.group(1));
    }
}
