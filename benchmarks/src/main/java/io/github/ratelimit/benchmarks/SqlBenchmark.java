package io.github.ratelimit.benchmarks;

import static java.util.Objects.requireNonNull;

import com.dynatrace.hash4j.hashing.Hashing;
import com.zaxxer.hikari.HikariDataSource;
import io.github.bucket4j.postgresql.Bucket4jPostgreSQL;
import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.testing.database.DatabaseServer;
import io.github.ratelimit.testing.database.MariaDbServer;
import io.github.ratelimit.testing.database.PostgresServer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** The SQL store on servers with their default settings, so a durable commit waits for the disk. */
final class SqlBenchmark {
    /** Bucket4j needs a connection for each thread. */
    private static final int CONNECTIONS = 32;

    private static final int MANY_ROWS = 10_000_000;

    private SqlBenchmark() {}

    /** Bucket4j has two back ends for PostgreSQL, and ours is held against the faster. */
    static void onPostgres() {
        try (DatabaseServer server = new PostgresServer();
                HikariDataSource pool = poolOf(server, "shop");
                Race race = raceOn(pool)) {
            JdbcTemplate sql = new JdbcTemplate(pool);
            sql.execute("CREATE TABLE row_locks (id BIGINT PRIMARY KEY, state BYTEA)");
            sql.execute("CREATE TABLE advisory_locks (id BIGINT PRIMARY KEY, state BYTEA)");
            Predicate<String> rowLocks = Race.peer(
                    Bucket4jPostgreSQL.selectForUpdateBasedBuilder(pool)
                            .table("row_locks")
                            .build(),
                    SqlBenchmark::idOf);
            Map<String, Predicate<String>> contenders = race.ourKinds();
            contenders.put("Bucket4j, row locks", rowLocks);
            contenders.put(
                    "Bucket4j, advisory locks",
                    Race.peer(
                            Bucket4jPostgreSQL.advisoryLockBasedBuilder(pool)
                                    .table("advisory_locks")
                                    .build(),
                            SqlBenchmark::idOf));
            // A new key costs Bucket4j a transaction more, and its warm-up is too short to meet them all.
            contenders
                    .values()
                    .forEach(contender -> Race.KEYS.parallelStream().forEach(key -> Race.expect(contender, key)));
            race.printUsual("PostgreSQL", contenders);
            race.print("1 thread, three policies", 1, 1, race.threePolicies(rowLocks));
        }
    }

    static void onMariaDb() {
        try (DatabaseServer server = new MariaDbServer();
                HikariDataSource pool = poolOf(server, "shop");
                Race race = raceOn(pool)) {
            race.printUsual("MariaDB", race.ourKinds());
        }
    }

    /** Two databases on one server take turns. Both are filled through the limiter, and each decision is on any one of their clients. */
    static void withManyRows() {
        try (DatabaseServer server = new PostgresServer();
                HikariDataSource smallPool = poolOf(server, "small");
                HikariDataSource largePool = poolOf(server, "large");
                Race small = raceOn(smallPool);
                Race large = raceOn(largePool)) {
            Map<String, Predicate<String>> contenders = new LinkedHashMap<>();
            contenders.put("10,000 rows", filled(small, smallPool, Race.KEYS.size()));
            contenders.put("10,000,000 rows", filled(large, largePool, MANY_ROWS));
            Race.printHeading("PostgreSQL");
            large.print("1 thread", 1, 1, contenders);
            large.print("32 threads", 32, 1, contenders);
        }
    }

    private static Predicate<String> filled(Race race, DataSource pool, int rows) {
        RateLimiter limiter = race.limiter();
        for (int from = 0; from < rows; from += 1_000) {
            IntStream.range(from, from + 1_000)
                    .mapToObj(client -> limiter.acquireAsync("daily", "client-" + client, 1, Duration.ZERO)
                            .toCompletableFuture())
                    .toList()
                    .forEach(CompletableFuture::join);
        }
        JdbcTemplate sql = new JdbcTemplate(pool);
        sql.execute("VACUUM ANALYZE");
        sql.execute("CHECKPOINT");
        if (requireNonNull(sql.queryForObject("SELECT count(*) FROM rate_limit_state", Long.class)) < rows) {
            throw new IllegalStateException("Rows are missing");
        }
        return ignored -> limiter.tryAcquire(
                        "daily", "client-" + ThreadLocalRandom.current().nextInt(rows))
                .allowed();
    }

    private static long idOf(String key) {
        return Hashing.komihash5_0().hashCharsToLong(key);
    }

    private static HikariDataSource poolOf(DatabaseServer server, String database) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(server.createDatabase(database));
        pool.setUsername(DatabaseServer.USER);
        pool.setPassword(DatabaseServer.PASSWORD);
        pool.setMaximumPoolSize(CONNECTIONS);
        return pool;
    }

    private static Race raceOn(DataSource pool) {
        return new Race(
                "jdbc",
                Map.of(
                        "rate-limit.jdbc.initialize-schema", "always",
                        "rate-limit.policies.daily.limit", Apps.PLENTY + "/day",
                        "rate-limit.policies.daily.algorithm", "sliding-window"),
                context -> context.registerBean(DataSource.class, () -> pool));
    }
}
