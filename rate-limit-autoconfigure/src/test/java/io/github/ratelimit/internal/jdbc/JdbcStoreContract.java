package io.github.ratelimit.internal.jdbc;

import static io.github.ratelimit.internal.jdbc.TestDatabase.PATIENT;
import static io.github.ratelimit.internal.policy.Algorithm.SLIDING_LOG;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.policy.Quota;
import io.github.ratelimit.internal.store.OverrideStore;
import io.github.ratelimit.internal.store.StoreContract;
import io.github.ratelimit.internal.store.shared.StoreLog;
import io.github.ratelimit.internal.store.shared.StoreOptions;
import io.github.ratelimit.testing.Eventually;
import io.github.ratelimit.testing.Receipt;
import io.github.ratelimit.testing.TestAllowance;
import io.github.ratelimit.testing.TestStore;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.logging.Level;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What the store must do on every database. */
abstract class JdbcStoreContract extends StoreContract {

    private static final Map<Vendor, String> URLS = new ConcurrentHashMap<>();
    private static final List<Limit> DAILY = List.of(quota(1_000, Quota.Unit.DAY));

    private final Vendor vendor;
    TestDatabase database;

    JdbcStoreContract(Vendor vendor) {
        this.vendor = vendor;
    }

    @Override
    protected TestStore newStore(RateLimitClock clock) {
        boolean used = URLS.containsKey(vendor);
        database = new TestDatabase(URLS.computeIfAbsent(vendor, absent -> vendor.emptyDatabase().url));
        if (used) {
            database.sql.update("DELETE FROM rate_limit_state WHERE id NOT LIKE '%@%'");
        }
        return database.start(clock);
    }

    @AfterEach
    void theDatabaseMadeEveryDecision() {
        database.close();
        assertThat(database.fallbacks).hasValue(0);
        assertThat(database.outages).hasValue(0);
    }

    private TestStore onDatabaseTime() {
        return database.start(clock, new StoreOptions("shop", null, PATIENT, true));
    }

    /** The database runs on this machine, so its clock is the system's. */
    private static long databaseNow() {
        return Micros.of(Duration.between(Instant.EPOCH, Instant.now()));
    }

    @Test
    void timeIsTheDatabasesWhateverTheNodesClockSays() {
        clock.set(Instant.parse("2001-01-01T00:00:00Z"));
        TestAllowance allowance = onDatabaseTime().open("p", DAILY);
        long before = databaseNow();
        assertThat(allowance.reserve(KEY, 1, 0).time()).isBetween(before, databaseNow());
    }

    @Test
    void theTimeOfABatchIsReadAfterItsWaitForALock() throws SQLException {
        TestStore node = onDatabaseTime();
        TestAllowance allowance = node.open("p", DAILY);
        allowance.reserve(KEY, 1, 0);
        Receipt waiting = allowance.claim(KEY, 1, 0);
        try (Connection other = database.connect()) {
            other.setAutoCommit(false);
            Sql.execute(
                    other,
                    "UPDATE rate_limit_state SET expires_at = expires_at + 1 WHERE id = '"
                            + database.states().get(0) + "'");
            CompletableFuture<Void> answered = node.store().reserve(waiting);
            database.awaitLockWait(vendor);
            long released = databaseNow();
            Sql.execute(other, "COMMIT");
            answered.join();
            assertThat(waiting.time()).isGreaterThanOrEqualTo(released);
        }
        assertThat(waiting.status(0).used()).isEqualTo(2);
    }

    @Test
    void nodesThatInsertTheSameKeysAtOnceLoseNoCount() {
        List<TestStore> nodes = List.of(store, database.start(clock), database.start(clock), database.start(clock));
        for (int round = 0; round < 10; round++) {
            List<Key> keys = IntStream.range(64 * round, 64 * (round + 1))
                    .mapToObj(i -> new Key("user", "u" + i))
                    .toList();
            List<CompletableFuture<Void>> answers = new ArrayList<>();
            for (int i = 0; i < keys.size(); i++) {
                for (int n = 0; n < nodes.size(); n++) {
                    Key key = keys.get(n % 2 == 0 ? i : keys.size() - 1 - i);
                    answers.add(nodes.get(n)
                            .store()
                            .reserve(nodes.get(n).open("p", DAILY).claim(key, 1, 0)));
                }
            }
            answers.forEach(CompletableFuture::join);
            assertThat(keys).allMatch(key -> TestDatabase.used(store.open("p", DAILY), key) == nodes.size());
        }
    }

    @Test
    void namespacesAndSecretsKeepCountsApart() {
        for (StoreOptions options : List.of(
                new StoreOptions("shop", null, PATIENT, false),
                new StoreOptions("Shop", null, PATIENT, false),
                new StoreOptions("shop", "pepper", PATIENT, false),
                new StoreOptions("it's {eu}:ü\\\"", null, PATIENT, false))) {
            assertThat(passed(database.start(clock, options).open("p", List.of(limit(SLIDING_LOG, "1/hour"))), 2))
                    .isEqualTo(1);
        }
        assertThat(database.states()).hasSize(4).allMatch(id -> id.matches("[^:]+:[\\w-]{22}"));
    }

    @Test
    void aLookOrARefusalAddsNoRow() {
        TestAllowance allowance = open(limit(SLIDING_LOG, "1/hour"));
        allowance.peek(KEY, 1, 0);
        assertThat(allowance.reserve(KEY, 2, 0).allowed()).isFalse();
        assertThat(database.states()).isEmpty();
    }

    @Test
    void aRowThatCannotBeReadIsLoggedAndCountsAsANewClient() {
        try (StoreLog log = new StoreLog(Level.INFO)) {
            TestAllowance allowance = open(limit(SLIDING_LOG, "1/hour"));
            allowance.reserve(KEY, 1, 0);
            for (String text : List.of("", "7", "\1 half a row", "{\"tokens\": 3}")) {
                database.sql.update("UPDATE rate_limit_state SET state = ?", (Object) text.getBytes(UTF_8));
                assertThat(allowance.reserve(KEY, 1, 0).allowed()).as(text).isTrue();
            }
            assertThat(allowance.reserve(KEY, 1, 0).allowed()).isFalse();
            assertThat(log.lines).singleElement().asString().contains("of rate_limit_state cannot be read");
        }
    }

    @Test
    void theSweepDeletesExpiredRowsOfAnyNamespaceAndPassesOverLockedOnes() throws SQLException {
        store.open("p", DAILY).reserve(KEY, 1, 0);
        String live = database.states().get(0);
        database.sql.update(
                "INSERT INTO rate_limit_state VALUES ('zz:held', ?, ?)", new byte[1], databaseNow() + Micros.SECOND);
        try (Connection other = database.connect()) {
            other.setAutoCommit(false);
            Sql.execute(other, "SELECT id FROM rate_limit_state WHERE id = 'zz:held' FOR UPDATE");
            long expiry = databaseNow() + Micros.SECOND;
            database.sql.update("INSERT INTO rate_limit_state VALUES "
                    + IntStream.range(0, 600)
                            .mapToObj(i -> "('gone:" + i + "', '', " + expiry + ")")
                            .collect(Collectors.joining(", ")));
            Eventually.holds(() -> assertThat(database.states()).containsExactly(live, "zz:held"));
            Sql.execute(other, "ROLLBACK");
        }
    }

    @Test
    void liveChangesAreReplacedOnlyIfTheyAreAsExpected() {
        OverrideStore here = store.store().liveChanges();
        OverrideStore there = database.start(clock).store().liveChanges();
        assertThat(here.read()).isEmpty();
        assertThat(here.replace("", "api.limit=5/minute")).isEqualTo("api.limit=5/minute");
        assertThat(there.replace("", "api.limit=9/minute")).isEqualTo("api.limit=5/minute");
        assertThat(there.replace("api.limit=5/minute", "")).isEmpty();
        assertThat(here.read()).isEmpty();
    }
}
