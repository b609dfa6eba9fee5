package io.github.ratelimit.internal.jdbc;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.config.ConfigurationMistake;
import io.github.ratelimit.internal.config.RateLimitProperties.SchemaInitialization;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.store.MemoryBudget;
import io.github.ratelimit.internal.store.shared.Link;
import io.github.ratelimit.internal.store.shared.Remote;
import io.github.ratelimit.internal.store.shared.SharedStore;
import io.github.ratelimit.internal.store.shared.StateKey;
import io.github.ratelimit.internal.store.shared.StoreClock;
import io.github.ratelimit.internal.store.shared.StoreOptions;
import io.github.ratelimit.internal.support.LogThrottle;
import io.github.ratelimit.internal.support.Meters;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** A SQL database as the server of a {@link SharedStore}. */
public final class JdbcRemote implements Remote {

    /** The first connection also loads the driver, and may create the table. */
    private static final Duration LEAST_START_UP_WAIT = Duration.ofSeconds(5);

    // An attempt that is given up keeps its thread until the pool or the driver returns, which may be never.
    private static final int MOST_WAITING_FOR_POOL = 2;
    private static final int MOST_LOGINS = 32;

    private final AtomicInteger opening = new AtomicInteger();
    private final DataSource dataSource;
    private final RowIds ids;
    private final Timeouts timeouts;
    private final TableSetup setup;
    private final Transactions transactions;
    private final LogThrottle sweepFailures;

    /** What start-up found out, until the store first asks to connect. */
    private final AtomicReference<@Nullable CompletableFuture<Session>> firstAttempt = new AtomicReference<>();

    private volatile boolean borrows;

    private JdbcRemote(
            DataSource dataSource, StoreOptions options, SchemaInitialization initialization, RateLimitClock clock) {
        this.dataSource = dataSource;
        this.ids = new RowIds(options.namespace(), options.secret());
        this.timeouts = Timeouts.of(options.timeout());
        this.setup = new TableSetup(initialization, timeouts, options.namespace());
        this.transactions = new Transactions(ids, options.serverTime(), new LogThrottle(clock));
        this.sweepFailures = new LogThrottle(clock);
    }

    /**
     * Returns a store in the database, which starts in an outage if it cannot reach it.
     *
     * @throws ConfigurationMistake if the database answers, and cannot be used as it is
     */
    public static SharedStore openStore(
            DataSource dataSource,
            StoreOptions options,
            SchemaInitialization initialization,
            RateLimitClock nodeClock,
            MemoryBudget budget,
            Meters meters) {
        JdbcRemote remote = new JdbcRemote(dataSource, options, initialization, nodeClock);
        remote.checkAtStartUp();
        return new SharedStore(
                remote, new StoreClock(nodeClock, options.serverTime()), options.timeout(), budget, meters);
    }

    /** The connection is kept, as a database in memory may last only while it has one. */
    private void checkAtStartUp() {
        Duration wait = Collections.max(List.of(timeouts.answer(), LEAST_START_UP_WAIT));
        CompletableFuture<Session> attempt = openSession(wait);
        Throwable failure = attempt.handle((session, thrown) -> thrown).join();
        if (failure instanceof ConfigurationMistake mistake) {
            throw mistake;
        }
        if (failure instanceof SQLException e && SqlErrors.isLoginRefused(e)) {
            throw new ConfigurationMistake(
                    "rate-limit.store is jdbc, but the database refuses the connection: " + SqlErrors.describe(e),
                    "Check the DataSource's URL, user and password, and that the user has been granted access to that database.");
        }
        if (failure == null && borrows) {
            requireSpareConnection(attempt.join(), wait);
        }
        firstAttempt.set(attempt);
    }

    /** The store keeps the connection that it has borrowed, which must not be the only one. */
    private void requireSpareConnection(Session kept, Duration wait) {
        try {
            openSession(wait).join().close();
        } catch (CompletionException e) {
            kept.close();
            throw new ConfigurationMistake(
                    "rate-limit.store is jdbc, and keeps one connection of the DataSource, which then gave no second one: "
                            + SqlErrors.describe(requireNonNullElse(e.getCause(), e)),
                    "Make the pool larger, use HikariCP, or mark a HikariCP DataSource for rate limits @RateLimitDataSource.");
        }
    }

    @Override
    public String name() {
        return "the database";
    }

    @Override
    public String storeType() {
        return "jdbc";
    }

    @Override
    public int shards() {
        return 1;
    }

    @Override
    public StateKey stateOf(String name, Key key) {
        return new StateKey(ids.state(name, key), 0);
    }

    @Override
    public StateKey internalState(String name, int shard) {
        return new StateKey(ids.internal(name), 0);
    }

    @Override
    public boolean isPaused() {
        return false;
    }

    @Override
    public Link connect(StoreClock clock, Duration timeout) {
        CompletableFuture<Session> first = firstAttempt.getAndSet(null);
        Session batches = (first != null ? first : openSession(timeout))
                .exceptionally(failure -> {
                    throw SqlErrors.withoutSecrets(failure);
                })
                .join();
        Session chores = borrows ? batches : new Session("rate-limit-jdbc-chores", this::openConnection);
        return new JdbcLink(batches, chores, transactions, clock, sweepFailures);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Both outcomes go to the future that is returned.
    private CompletableFuture<Session> openSession(Duration timeout) {
        Session session = new Session("rate-limit-jdbc", this::openConnection);
        CompletableFuture<Session> opened = new CompletableFuture<>();
        session.submit(table -> session)
                .orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
                .whenComplete((connected, failure) -> {
                    if (failure == null) {
                        opened.complete(session);
                        return;
                    }
                    session.close();
                    opened.completeExceptionally(
                            failure instanceof TimeoutException
                                    ? new TimeoutException("no connection within " + timeout.toMillis() + " ms")
                                    : failure);
                });
        return opened;
    }

    /** The pool is looked for each time, as a refresh may have replaced it. */
    private TableConnection openConnection() throws SQLException {
        try {
            if (opening.incrementAndGet() > (borrows ? MOST_WAITING_FOR_POOL : MOST_LOGINS)) {
                throw new SQLException("Earlier attempts are still waiting for a connection.", "08001");
            }
            ConnectionSource source = ConnectionSource.of(dataSource, timeouts);
            borrows = source.borrows();
            return TableConnection.open(source, setup, timeouts);
        } catch (ConfigurationMistake mistake) {
            throw mistake;
        } catch (IllegalStateException e) {
            throw new ConfigurationMistake(
                    "rate-limit.store is jdbc, but the DataSource gives no connection outside a request: "
                            + SqlErrors.describe(e),
                    "Give a routing DataSource a default target, or mark another DataSource @RateLimitDataSource.");
        } finally {
            opening.decrementAndGet();
        }
    }
}
