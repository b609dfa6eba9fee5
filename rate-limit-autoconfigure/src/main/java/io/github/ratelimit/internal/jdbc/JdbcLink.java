package io.github.ratelimit.internal.jdbc;

import io.github.ratelimit.internal.store.shared.Answer;
import io.github.ratelimit.internal.store.shared.Batch;
import io.github.ratelimit.internal.store.shared.Link;
import io.github.ratelimit.internal.store.shared.StoreClock;
import io.github.ratelimit.internal.store.state.Reply;
import io.github.ratelimit.internal.support.LogThrottle;
import io.github.ratelimit.internal.support.Scheduler;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BooleanSupplier;

/** A node's connections to the database, on which a batch is one transaction. */
final class JdbcLink implements Link {

    private final Session batches;

    /** For the sweep and for live changes. It may be the same session. */
    private final Session chores;

    private final Transactions transactions;
    private final StoreClock clock;
    private final Scheduler.Repeating sweep;

    JdbcLink(Session batches, Session chores, Transactions transactions, StoreClock clock, LogThrottle sweepFailures) {
        this.batches = batches;
        this.chores = chores;
        this.transactions = transactions;
        this.clock = clock;
        this.sweep = Sweeper.start(chores, sweepFailures);
    }

    @Override
    public CompletionStage<List<Answer>> run(Batch batch) {
        return withoutSecrets(batches.submit(table -> transactions.run(table, batch)))
                .thenApply(reply -> answers(batch, reply));
    }

    private List<Answer> answers(Batch batch, Reply reply) {
        long receivedAt = clock.nodeNow();
        clock.observe(reply.time(), batch.sentAtMicros(), receivedAt);
        return reply.answersTo(batch, receivedAt);
    }

    @Override
    public CompletionStage<String> exchangeOverrides(String expected, String text) {
        return withoutSecrets(chores.submit(table -> transactions.exchangeOverrides(table, expected, text)));
    }

    private static <T> CompletableFuture<T> withoutSecrets(CompletableFuture<T> result) {
        return result.exceptionally(failure -> {
            throw SqlErrors.withoutSecrets(failure);
        });
    }

    @Override
    public boolean isSharded() {
        return false;
    }

    @Override
    public BooleanSupplier watchThreads() {
        return batches::isWorking;
    }

    /** A driver learns of a broken connection only by using it. */
    @Override
    public boolean isConnected() {
        return true;
    }

    @Override
    public void close() {
        sweep.close();
        batches.close();
        chores.close();
    }
}
