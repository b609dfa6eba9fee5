package io.github.ratelimit.internal.redis;

import io.github.ratelimit.internal.support.Scheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The masters of a Cluster, as one of its nodes last told them, and as redirections have corrected them since. */
final class ClusterMasters implements Masters {

    private static final int SLOTS = 16_384;
    private static final long NEXT_NODE_AFTER_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long LOOKS_APART_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final List<Address> named;
    private final Set<Address> lastSeen;
    private final Connections connections;
    private final Duration timeout;
    private final AtomicReferenceArray<@Nullable Address> masters = new AtomicReferenceArray<>(KeyLayout.SHARDS);
    private final AtomicBoolean looking = new AtomicBoolean();

    /**
     * Creates the list, which is empty until {@link #find}.
     *
     * @param named the nodes in the application's settings
     * @param lastSeen the masters that were last found, which outlast a link, as the named nodes may be the ones that failed
     */
    ClusterMasters(List<Address> named, Set<Address> lastSeen, Connections connections, Duration timeout) {
        this.named = named;
        this.lastSeen = lastSeen;
        this.connections = connections;
        this.timeout = timeout;
    }

    @Override
    public @Nullable Address of(int shard) {
        return masters.get(shard);
    }

    @Override
    public CompletableFuture<?> find() {
        List<Address> nodes = Stream.concat(named.stream(), lastSeen.stream())
                .distinct()
                .collect(Collectors.toCollection(ArrayList::new));
        Collections.shuffle(nodes);
        CompletableFuture<@Nullable Address[]> slots = new CompletableFuture<>();
        askInTurn(nodes, slots, new AtomicInteger(nodes.size()));
        return slots.orTimeout(timeout.toNanos(), TimeUnit.NANOSECONDS).thenAccept(this::learn);
    }

    /** Asks the next node as soon as one has failed or is slow, so that a frozen node holds nothing up. */
    @SuppressWarnings("FutureReturnValueIgnored") // All ends in the future that is given.
    private void askInTurn(List<Address> nodes, CompletableFuture<@Nullable Address[]> slots, AtomicInteger notFailed) {
        if (nodes.isEmpty() || slots.isDone()) {
            return;
        }
        CompletableFuture<Void> nextTurn = new CompletableFuture<>();
        nextTurn.thenRun(() -> askInTurn(nodes.subList(1, nodes.size()), slots, notFailed));
        Scheduler.after(NEXT_NODE_AFTER_NANOS, () -> nextTurn.complete(null));
        slotsKnownTo(nodes.get(0)).thenAccept(slots::complete).exceptionally(failure -> {
            if (notFailed.decrementAndGet() == 0) {
                slots.completeExceptionally(failure);
            }
            nextTurn.complete(null);
            return null;
        });
    }

    /** An ACL may allow only the command that the application's client uses: Jedis asks for the slots, and Lettuce for the nodes. */
    private CompletableFuture<@Nullable Address[]> slotsKnownTo(Address node) {
        return connections
                .to(node)
                .thenCompose(connection -> connection
                        .ask("CLUSTER", "SLOTS")
                        .thenApply(reply -> readSlots(reply, node))
                        .exceptionallyCompose(refused -> connection
                                .ask("CLUSTER", "NODES")
                                .thenApply(reply -> readNodes(Replies.text(reply.get(0)), node))))
                .thenApply(slots -> {
                    if (Arrays.stream(slots).allMatch(Objects::isNull)) {
                        throw new IllegalStateException(node + " knows of no master with hash slots");
                    }
                    return slots;
                });
    }

    /** Each range is a first slot, a last slot, and its master's host and port. */
    private static @Nullable Address[] readSlots(List<?> ranges, Address asked) {
        @Nullable Address[] slots = new Address[SLOTS];
        for (Object each : ranges) {
            List<?> range = (List<?>) each;
            List<?> master = (List<?>) range.get(2);
            assign(
                    slots,
                    Replies.text(range.get(0)),
                    Replies.text(range.get(1)),
                    Address.of(Replies.text(master.get(0)), Replies.text(master.get(1)), asked));
        }
        return slots;
    }

    /** A line's second word is {@code host:port@bus}. From the ninth on come its slots, and in brackets those that are moving. */
    private static @Nullable Address[] readNodes(String lines, Address asked) {
        @Nullable Address[] slots = new Address[SLOTS];
        lines.lines().map(line -> line.split(" ", -1)).forEach(words -> {
            for (int i = 8; i < words.length && !words[i].startsWith("["); i++) {
                String[] ends = words[i].split("-", -1);
                assign(slots, ends[0], ends[ends.length - 1], Address.parse(words[1].split("@", -1)[0], asked));
            }
        });
        return slots;
    }

    private static void assign(@Nullable Address[] slots, String first, String last, Address master) {
        Arrays.fill(slots, Integer.parseInt(first), Integer.parseInt(last) + 1, master);
    }

    private void learn(@Nullable Address[] slots) {
        Set<Address> found = new HashSet<>();
        for (int shard = 0; shard < KeyLayout.SHARDS; shard++) {
            Address master = slots[KeyLayout.slotOf(shard)];
            masters.set(shard, master);
            if (master != null) {
                found.add(master);
            }
        }
        lastSeen.addAll(found);
        lastSeen.retainAll(found);
    }

    /** Shards without traffic may have moved too, and their old master may be about to leave. */
    @Override
    public void moved(int shard, Address to) {
        masters.set(shard, to);
        doubt();
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // If the look fails, what is known stands.
    public void doubt() {
        if (!looking.getAndSet(true)) {
            Scheduler.after(LOOKS_APART_NANOS, () -> find().whenComplete((found, failure) -> looking.set(false)));
        }
    }
}
