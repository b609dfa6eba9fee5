package io.github.ratelimit.benchmarks;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** Runs the named groups of benchmarks, or all of them, and prints their tables as Markdown. */
public final class Main {

    interface Group {
        void run() throws Exception;
    }

    private static final Map<String, Double> NANOS = new HashMap<>();

    private Main() {}

    public static void main(String[] names) throws Exception {
        Map<String, Group> groups = new LinkedHashMap<>();
        groups.put("decisions", Main::decisions);
        groups.put("peers", Main::peers);
        groups.put("variants", Main::variants);
        groups.put("requests", Main::requests);
        groups.put("memory", Main::memory);
        groups.put("http", HttpBenchmark::print);
        groups.put("redis", RedisBenchmark::onOneServer);
        groups.put("cluster", RedisBenchmark::onACluster);
        groups.put("postgresql", SqlBenchmark::onPostgres);
        groups.put("mariadb", SqlBenchmark::onMariaDb);
        groups.put("rows", SqlBenchmark::withManyRows);
        groups.put("overload", OverloadBenchmark::print);
        groups.put("client", ClientBenchmark::run);
        groups.put("startup", Main::startup);
        run(groups, names);
    }

    static void run(Map<String, Group> groups, String[] names) throws Exception {
        if (!groups.keySet().containsAll(List.of(names))) {
            throw new IllegalArgumentException("The groups are " + groups.keySet());
        }
        for (String name : names.length == 0 ? groups.keySet() : List.of(names)) {
            requireNonNull(groups.get(name)).run();
        }
    }

    private static double nanos(String work, Contender contender) {
        return NANOS.computeIfAbsent(
                work + contender, absent -> Jmh.nanos(DecisionBenchmark.class, work, "contender", contender));
    }

    private static void decisions() throws IOException {
        heading("work", "ns", "Bucket4j, ns", "times faster");
        Map<String, Double> ratios = new LinkedHashMap<>();
        String[][] workloads = {
            {"oneKey", "1 key"},
            {"manyKeys", "100,000 keys"},
            {"twoThreads", "2 threads on 1 key"},
            {"allRefused", "all refused"},
            {"everyKeyNew", "every key new"}
        };
        for (String[] work : workloads) {
            for (Contender ours : List.of(Contender.TOKEN_BUCKET, Contender.SLIDING_LOG)) {
                String label = work[1] + ", " + words(ours);
                double peer = nanos(work[0], Contender.BUCKET4J);
                ratios.put(label, peer / nanos(work[0], ours));
                row("%s | %.0f | %.0f | %.2f", label, nanos(work[0], ours), peer, peer / nanos(work[0], ours));
            }
        }
        heading("limiter", "bytes allocated a decision");
        for (Contender contender : List.of(Contender.TOKEN_BUCKET, Contender.SLIDING_LOG, Contender.BUCKET4J)) {
            row("%s | %.0f", words(contender), Jmh.bytes(DecisionBenchmark.class, "oneKey", "contender", contender));
        }
        Files.writeString(
                Path.of("benchmarks/target/decisions.svg"),
                BarChart.draw("Decisions a second, as a multiple of Bucket4j in Caffeine", ratios));
    }

    private static void peers() {
        heading("limiter", "1 key, ns", "100,000 keys, ns");
        for (Contender peer : List.of(Contender.BUCKET4J_IN_MAP, Contender.RESILIENCE4J, Contender.GUAVA)) {
            row("%s | %.0f | %.0f", words(peer), nanos("oneKey", peer), nanos("manyKeys", peer));
        }
        row("floor | %.0f |", nanos("oneKey", Contender.FLOOR));
    }

    private static void variants() {
        heading("work", "ns", "times the plain case");
        variant(
                "plan, rate and quota, 1 key",
                nanos("oneKey", Contender.PLAN_AND_QUOTA),
                nanos("oneKey", Contender.SLIDING_LOG));
        variant(
                "plan, rate and quota, 100,000 keys",
                nanos("manyKeys", Contender.PLAN_AND_QUOTA),
                nanos("manyKeys", Contender.SLIDING_LOG));
        variant(
                "100,000 keys with one hash code",
                nanos("collidingKeys", Contender.TOKEN_BUCKET),
                nanos("ordinaryKeys", Contender.TOKEN_BUCKET));
    }

    private static void variant(String label, double nanos, double plain) {
        row("%s | %.0f | %.2f", label, nanos, nanos / plain);
    }

    private static void requests() {
        heading("request", "ns", "times `ip`");
        ToDoubleFunction<RequestBenchmark.Feature> nanos = feature -> NANOS.computeIfAbsent(
                feature.name(), absent -> Jmh.nanos(RequestBenchmark.class, "request", "feature", feature));
        for (RequestBenchmark.Feature feature : RequestBenchmark.Feature.values()) {
            variant(words(feature), nanos.applyAsDouble(feature), nanos.applyAsDouble(RequestBenchmark.Feature.IP));
        }
    }

    private static void memory() throws IOException, InterruptedException {
        heading("limiter", "bytes after 1 request", "with a 200-character key", "after 100 requests");
        for (Contender contender : List.of(Contender.TOKEN_BUCKET, Contender.SLIDING_LOG, Contender.BUCKET4J)) {
            row(
                    "%s | %.0f | %.0f | %,.0f",
                    words(contender),
                    MemoryBenchmark.inOwnProcess(contender.name(), "12"),
                    MemoryBenchmark.inOwnProcess(contender.name(), "200"),
                    MemoryBenchmark.inOwnProcess(contender.name()));
        }
        System.out.printf(
                Locale.ROOT,
                "%nStart-up with 1,000,000 clients in the quota file: %.2f s%n",
                MemoryBenchmark.inOwnProcess());
    }

    private static void startup() throws IOException, InterruptedException {
        List<StartupBenchmark.Round> rounds = StartupBenchmark.run();
        heading("start-up", "Actuator alone", "with the starter", "added", "middle half of the rounds");
        startupRow("ms until ready", rounds, StartupBenchmark.Start::readyMillis);
        startupRow("ms until the first answer", rounds, StartupBenchmark.Start::answeredMillis);
        startupRow("classes loaded until ready", rounds, StartupBenchmark.Start::classes);
    }

    private static void startupRow(
            String label, List<StartupBenchmark.Round> rounds, ToDoubleFunction<StartupBenchmark.Start> figure) {
        List<Double> without = rounds.stream()
                .map(round -> figure.applyAsDouble(round.without()))
                .toList();
        List<Double> with =
                rounds.stream().map(round -> figure.applyAsDouble(round.with())).toList();
        List<Double> added = IntStream.range(0, rounds.size())
                .mapToObj(round -> with.get(round) - without.get(round))
                .toList();
        row(
                "%s | %,.0f | %,.0f | %,.0f | %,.0f to %,.0f",
                label,
                quartile(without, 2),
                quartile(with, 2),
                quartile(added, 2),
                quartile(added, 1),
                quartile(added, 3));
    }

    static double quartile(List<Double> values, int quarter) {
        return values.stream().sorted().toList().get(values.size() * quarter / 4);
    }

    static String words(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }

    static void heading(String... columns) {
        System.out.printf("%n| %s |%n|---|%s%n", String.join(" | ", columns), "--:|".repeat(columns.length - 1));
    }

    @com.google.errorprone.annotations.FormatMethod
    static void row(String format, Object... cells) {
        System.out.println("| " + String.format(Locale.ROOT, format, cells) + " |");
    }
}
