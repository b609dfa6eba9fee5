package io.github.ratelimit.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.internal.support.Scheduler;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The master that the Sentinels name, which are asked ten times a second.
 *
 * <p>In a planned failover the old master takes writes for ten seconds more, and they are all lost. The Sentinels name the new one
 * up to a second after it took over. So the replica that one of them is promoting counts as the master as soon as it takes a write.
 */
final class SentinelMaster implements Masters {

    private static final long ASK_EVERY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final List<Address> addresses;
    private final String name;
    private final Connections sentinels;
    private final Connections servers;
    private final byte[][] trialKey;
    private final Duration timeout;
    private final CompletableFuture<Void> found = new CompletableFuture<>();
    private final Set<Address> failed = ConcurrentHashMap.newKeySet();
    private final Map<Address, Address> lastNamedBy = new HashMap<>();
    private volatile @Nullable Address master;
    private volatile boolean closed;

    SentinelMaster(Client client, String name, Connections servers, KeyLayout layout, Duration timeout) {
        this.addresses = client.setup().addresses();
        this.name = name;
        this.sentinels = new Connections(client::connectToSentinel);
        this.servers = servers;
        this.trialKey = new byte[][] {layout.internal("probe", 0).name().getBytes(UTF_8)};
        this.timeout = timeout;
    }

    @Override
    public @Nullable Address of(int shard) {
        return master;
    }

    @Override
    public CompletableFuture<?> find() {
        addresses.forEach(this::keepAsking);
        return found;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback handles both outcomes.
    private void keepAsking(Address sentinel) {
        if (closed) {
            return;
        }
        sentinels
                .to(sentinel)
                .thenCompose(connection -> promotedReplica(connection, sentinel)
                        .thenCompose(promoted ->
                                promoted != null ? completedFuture(promoted) : namedMaster(connection, sentinel)))
                .orTimeout(timeout.toNanos(), TimeUnit.NANOSECONDS)
                .whenComplete((named, failure) -> {
                    if (failure == null) {
                        learn(sentinel, named);
                    } else {
                        onFailure(sentinel, failure);
                    }
                    Scheduler.after(ASK_EVERY_NANOS, () -> keepAsking(sentinel));
                });
    }

    private CompletableFuture<Address> namedMaster(Connection connection, Address sentinel) {
        return connection.ask("SENTINEL", "GET-MASTER-ADDR-BY-NAME", name).thenApply(reply -> {
            if (reply.size() < 2) {
                throw new IllegalStateException("The Sentinel at " + sentinel + " knows no master '" + name + "'");
            }
            return Address.of(Replies.text(reply.get(0)), Replies.text(reply.get(1)), sentinel);
        });
    }

    /** Completes with null if there is none, or if the Sentinel's ACL keeps that secret. */
    private CompletableFuture<@Nullable Address> promotedReplica(Connection connection, Address sentinel) {
        return connection
                .ask("SENTINEL", "REPLICAS", name)
                .thenCompose(replicas -> replicas.stream()
                        .map(replica -> Replies.fields((List<?>) replica))
                        .filter(fields -> fields.getOrDefault("flags", "").contains("promoted"))
                        .map(fields -> Address.parse(fields.get("ip") + ":" + fields.get("port"), sentinel))
                        .map(this::ifItTakesWrites)
                        .findFirst()
                        .orElse(completedFuture(null)))
                .exceptionally(failure -> null);
    }

    private CompletableFuture<@Nullable Address> ifItTakesWrites(Address replica) {
        return replica.equals(master)
                ? completedFuture(replica)
                : servers.to(replica)
                        .thenCompose(connection -> connection.eval(Script.WRITE, true, trialKey, new byte[0]))
                        .thenApply(written -> replica);
    }

    /** Only a change of mind is news, as a Sentinel that has not heard of a failover goes on naming the old master. */
    private void learn(Address sentinel, Address named) {
        Address old;
        synchronized (this) {
            old = master;
            Address before = lastNamedBy.put(sentinel, named);
            if (named.equals(old) || (old != null && (before == null || before.equals(named)))) {
                return;
            }
            master = named;
        }
        if (old != null) {
            // What is in transit to the old master is then sent to the new one.
            servers.drop(old);
        }
        found.complete(null);
    }

    private void onFailure(Address sentinel, Throwable failure) {
        sentinels.drop(sentinel);
        failed.add(sentinel);
        if (failed.containsAll(addresses)) {
            found.completeExceptionally(failure);
        }
    }

    @Override
    public void close() {
        closed = true;
        sentinels.close();
    }
}
