package io.github.ratelimit.internal.store.shared;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.github.ratelimit.internal.policy.Micros;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** Each {@link KnownClient}, for as many as fit. Those near a limit have room of their own, so a flood of new keys displaces none. */
final class KnownClients {
    private record Answered(Batch batch, List<Answer> answers, boolean serverUp) {}

    private final Queue<Answered> queued = new ConcurrentLinkedQueue<>();
    private final Cache<StateKey, KnownClient> pressing;
    private final Cache<StateKey, KnownClient> others;
    private long sweptAt;

    KnownClients(long maxBytes) {
        this.pressing = newCache(maxBytes / 2);
        this.others = newCache(maxBytes / 2);
    }

    private static Cache<StateKey, KnownClient> newCache(long maxBytes) {
        return Caffeine.newBuilder()
                .maximumWeight(maxBytes)
                .<StateKey, KnownClient>weigher((state, client) -> client.bytes())
                .executor(Runnable::run)
                .build();
    }

    @Nullable
    KnownClient get(StateKey state) {
        // An outage can begin between a batch's answers and their learning.
        learnQueued();
        return learned(state);
    }

    private @Nullable KnownClient learned(StateKey state) {
        KnownClient client = others.getIfPresent(state);
        return client != null ? client : pressing.getIfPresent(state);
    }

    /** Takes a batch's answers, in the server's order. Learning them reads much memory, and must not hold up the next batch. */
    void queue(Batch batch, List<Answer> answers, boolean serverUp) {
        queued.add(new Answered(batch, answers, serverUp));
    }

    void learnQueued() {
        while (!queued.isEmpty()) {
            learnOldest();
        }
    }

    /** A batch stays in the queue until it is learned, so that a reader waits for it. */
    private synchronized void learnOldest() {
        Answered oldest = queued.peek();
        if (oldest == null) {
            return;
        }
        try {
            Iterator<Answer> answers = oldest.answers().iterator();
            for (List<? extends Operation> call : oldest.batch().calls()) {
                for (Operation operation : call) {
                    learn(operation, answers.next(), oldest.serverUp());
                }
            }
        } finally {
            queued.remove();
        }
    }

    private void learn(Operation operation, Answer answer, boolean serverUp) {
        StateKey state = operation.state();
        if (operation instanceof Operation.Reset reset) {
            forget(state, reset.includeQuota());
            return;
        }
        KnownClient before = learned(state);
        if (before == null && operation.onlyLooks() && answer.blockedFor() == 0) {
            return;
        }
        KnownClient after = KnownClient.after(before, operation, answer, serverUp);
        Cache<StateKey, KnownClient> room = roomOf(after);
        room.put(state, after);
        if (before != null && !roomOf(before).equals(room)) {
            roomOf(before).invalidate(state);
        }
    }

    /** Starts a client from the debts that an earlier process of this node left when it stopped. */
    void restore(StateKey state, List<Debt> debts, long stoppedAt) {
        replace(state, KnownClient.restored(debts, stoppedAt));
    }

    /** Notes a block that the server has yet to hear of. */
    void block(StateKey state, long until) {
        KnownClient before = get(state);
        replace(state, (before != null ? before : KnownClient.restored(List.of(), 0)).withBlockUntil(until));
    }

    void reset(StateKey state, boolean includeQuota) {
        learnQueued();
        forget(state, includeQuota);
    }

    private void forget(StateKey state, boolean includeQuota) {
        KnownClient before = learned(state);
        replace(state, before == null || includeQuota ? null : before.withoutRates());
    }

    private void replace(StateKey state, @Nullable KnownClient client) {
        pressing.invalidate(state);
        others.invalidate(state);
        if (client != null) {
            roomOf(client).put(state, client);
        }
    }

    private Cache<StateKey, KnownClient> roomOf(KnownClient client) {
        return client.pressing ? pressing : others;
    }

    /** Drops the clients whose counts have run out. Called from one thread. */
    void sweep(long now) {
        if (Math.abs(now - sweptAt) >= Micros.MINUTE) {
            sweptAt = now;
            for (Cache<StateKey, KnownClient> room : List.of(pressing, others)) {
                room.asMap().values().removeIf(client -> Math.max(client.blockedUntil, client.countsUntil()) < now);
            }
        }
    }

    long size() {
        return pressing.estimatedSize() + others.estimatedSize();
    }
}
