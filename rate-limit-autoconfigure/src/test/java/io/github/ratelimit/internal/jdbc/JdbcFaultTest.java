package io.github.ratelimit.internal.jdbc;

import static io.github.ratelimit.internal.jdbc.TestDatabase.BRIEF;
import static io.github.ratelimit.internal.jdbc.TestDatabase.PATIENT;
import static io.github.ratelimit.internal.jdbc.TestDatabase.awaitUp;
import static io.github.ratelimit.internal.jdbc.TestDatabase.options;
import static io.github.ratelimit.internal.jdbc.TestDatabase.used;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.policy.Quota;
import io.github.ratelimit.internal.store.StoreContract;
import io.github.ratelimit.testing.Eventually;
import io.github.ratelimit.testing.ManualClock;
import io.github.ratelimit.testing.Receipt;
import io.github.ratelimit.testing.TestAllowance;
import io.github.ratelimit.testing.TestStore;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Connections that break, servers that crash, and nodes that hang. */
class JdbcFaultTest {

    private static final Key KEY = new Key("ip", "203.0.113.9");
    private static final List<Limit> DAILY = List.of(StoreContract.quota(1_000, Quota.Unit.DAY));

    private final ManualClock clock = new ManualClock();
    private TestDatabase database;
    private FaultyProxy proxy;

    private TestStore startBehindProxy(Vendor vendor, Duration timeout) throws IOException {
        database = vendor.emptyDatabase();
        proxy = new FaultyProxy(vendor.server().port());
        return awaitUp(database.start(TestDatabase.pool(proxy.reroute(database.url)), clock, options(timeout)));
    }

    @AfterEach
    void stop() throws IOException {
        database.close();
        if (proxy != null) {
            proxy.close();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "PGBOUNCER", "MARIADB"})
    void aBatchWhoseCommitIsNotAnsweredIsChargedOnce(Vendor vendor) throws IOException {
        TestAllowance allowance = startBehindProxy(vendor, PATIENT).open("p", DAILY);
        for (int call = 1; call <= 3; call++) {
            FaultyProxy.Fault fault = proxy.loseReplyToNextCommit();
            assertThat(allowance.reserve(KEY, 1, 0).status(0).used()).isEqualTo(call);
            assertThat(fault.caught).isDone();
        }
        assertThat(used(allowance, KEY)).isEqualTo(3);
        assertThat(database.outages).hasValue(0);
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB"})
    void aBatchThatIsSentAgainWaitsForItsFirstTransaction(Vendor vendor) throws IOException {
        TestStore node = startBehindProxy(vendor, PATIENT);
        TestAllowance allowance = node.open("p", DAILY);
        FaultyProxy.Fault fault = proxy.holdNextCommit(true);
        Receipt claim = allowance.claim(KEY, 1, 0);
        CompletableFuture<Void> answered = node.store().reserve(claim);
        database.awaitLockWait(vendor);
        fault.released.complete(null);
        answered.join();

        assertThat(claim.isTaken()).isTrue();
        assertThat(used(allowance, KEY)).isEqualTo(1);
        assertThat(database.outages).hasValue(0);
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "PGBOUNCER", "MARIADB"})
    void theDatabaseFreesTheRowsOfANodeThatHangsInATransaction(Vendor vendor) throws IOException {
        TestAllowance hanging = startBehindProxy(vendor, BRIEF).open("p", DAILY);
        TestStore other = database.start(clock);
        TestAllowance allowance = other.open("p", DAILY);
        allowance.reserve(KEY, 1, 0);
        FaultyProxy.Fault fault = proxy.holdNextCommit(false);
        CompletableFuture<Void> givenUp = hanging.store().reserve(hanging.claim(KEY, 100, 0));
        fault.caught.join();
        proxy.silent = true;

        assertThat(allowance.reserve(KEY, 1, 0).status(0).used()).isEqualTo(2);
        assertThat(other.isUp()).isTrue();
        givenUp.join();
        fault.released.complete(null);
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB"})
    void aSilentServerIsAnOutageAndWhatWasUsedMeanwhileIsAddedOnce(Vendor vendor) throws IOException {
        TestStore node = startBehindProxy(vendor, BRIEF);
        TestAllowance allowance = node.open("p", DAILY);
        allowance.reserve(KEY, 1, 0);
        proxy.silent = true;
        assertThat(allowance.reserve(KEY, 2, 0).allowed()).isTrue();
        Eventually.holds(() -> assertThat(node.failure()).contains("no connection within"));
        proxy.silent = false;

        awaitUp(node);
        Eventually.holds(() -> assertThat(used(allowance, KEY)).isEqualTo(3));
    }

    /** The test's PostgreSQL does not wait for its log unless a transaction asks it to. */
    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB"})
    void whatWasAnsweredOutlastsACrashAndANodeMayStartMeanwhile(Vendor vendor) {
        database = vendor.emptyDatabase();
        TestStore node = database.start(clock);
        TestAllowance allowance = node.open("p", DAILY);
        allowance.reserve(KEY, 5, 0);
        TestStore late;
        vendor.server().crash();
        try {
            assertThat(allowance.reserve(KEY, 2, 0).allowed()).isTrue();
            late = database.start(clock, options(PATIENT));
            assertThat(List.of(node, late)).noneMatch(TestStore::isUp);
        } finally {
            vendor.server().start();
        }

        awaitUp(node);
        TestAllowance there = awaitUp(late).open("p", DAILY);
        Eventually.holds(() -> assertThat(used(there, KEY)).isEqualTo(7));
    }

    @Test
    void aLockedTableIsAnOutageThatLeavesNoSessionWaiting() throws SQLException {
        database = Vendor.POSTGRESQL.emptyDatabase();
        TestStore node = awaitUp(database.start(clock, options(BRIEF)));
        String probing = "SELECT pid FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%1 = 0'";
        try (Connection other = database.connect()) {
            Sql.execute(other, "BEGIN; LOCK TABLE rate_limit_state");
            assertThat(node.open("p", DAILY).reserve(KEY, 1, 0).allowed()).isTrue();
            Eventually.holds(
                    () -> assertThat(database.sql.queryForList(probing)).isNotEmpty());
            List<Integer> waiting =
                    database.sql.queryForList("SELECT pid FROM pg_locks WHERE NOT granted", Integer.class);
            Eventually.holds(() -> assertThat(
                            database.sql.queryForList("SELECT pid FROM pg_locks WHERE NOT granted", Integer.class))
                    .doesNotContainAnyElementsOf(waiting));
        }
        awaitUp(node);
    }

    @Test
    void aUrlThatTheDriverQuotesIsKeptOutOfTheReason() {
        database = new TestDatabase("jdbc:postgresql://127.0.0.1:port/shop?sslkey=hunter2");
        HikariDataSource pool = TestDatabase.pool(database.url);
        pool.setDriverClassName("org.postgresql.Driver");
        assertThat(database.start(pool, clock, options(BRIEF)).failure())
                .contains("***")
                .doesNotContain("hunter2");
    }
}
