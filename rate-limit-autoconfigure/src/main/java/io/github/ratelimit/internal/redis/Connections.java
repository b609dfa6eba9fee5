package io.github.ratelimit.internal.redis;

import io.github.ratelimit.internal.support.Scheduler;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** One connection for each server, made when it is first needed, and again when it has broken. */
final class Connections implements AutoCloseable {

    /** So long after an attempt to connect has begun, its failure answers for further ones. */
    private static final long RETRY_AFTER_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private record Attempt(CompletableFuture<Connection> connection, long startNanos) {

        boolean isSpent() {
            return connection.isCompletedExceptionally()
                    ? System.nanoTime() - startNanos > RETRY_AFTER_NANOS
                    : isBroken();
        }

        boolean isBroken() {
            return connection.isDone()
                    && !connection.isCompletedExceptionally()
                    && !connection.join().isOpen();
        }
    }

    private final Function<Address, CompletableFuture<Connection>> connector;
    private final ConcurrentMap<Address, Attempt> attempts = new ConcurrentHashMap<>();
    private volatile boolean closed;

    Connections(Function<Address, CompletableFuture<Connection>> connector) {
        this.connector = connector;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback handles both outcomes.
    CompletableFuture<Connection> to(Address server) {
        Attempt known = attempts.get(server);
        if (known != null && !known.isSpent()) {
            return known.connection();
        }
        if (known != null) {
            drop(server, known);
        }
        Attempt next = new Attempt(new CompletableFuture<>(), System.nanoTime());
        Attempt rival = attempts.putIfAbsent(server, next);
        if (rival != null) {
            return rival.connection();
        }
        if (closed) {
            drop(server, next);
            return next.connection();
        }
        // Resolving a host's name may block.
        CompletableFuture.supplyAsync(() -> server, Scheduler::runChore)
                .thenCompose(connector)
                .whenComplete((opened, failure) -> {
                    if (failure != null) {
                        next.connection().completeExceptionally(failure);
                    } else if (!next.connection().complete(opened)) {
                        opened.close();
                    }
                });
        return next.connection();
    }

    /** Closes the connection to a server, which fails what is waiting for it. */
    void drop(Address server) {
        Attempt known = attempts.get(server);
        if (known != null) {
            drop(server, known);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A connection that was never made needs no closing.
    private void drop(Address server, Attempt attempt) {
        if (attempts.remove(server, attempt)) {
            attempt.connection().completeExceptionally(new IllegalStateException("The connection is closed."));
            attempt.connection().thenAccept(Connection::close);
        }
    }

    /** Drops the connections that have broken, and returns whether there were any. */
    boolean dropBroken() {
        List<Map.Entry<Address, Attempt>> broken = attempts.entrySet().stream()
                .filter(each -> each.getValue().isBroken())
                .toList();
        broken.forEach(each -> drop(each.getKey(), each.getValue()));
        return !broken.isEmpty();
    }

    @Override
    public void close() {
        closed = true;
        attempts.forEach(this::drop);
    }
}
