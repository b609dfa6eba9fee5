package io.github.ratelimit.internal.store.state;

import io.github.ratelimit.internal.counter.Counter;
import io.github.ratelimit.internal.policy.Limit;
import io.github.ratelimit.internal.store.shared.HeldPlaces;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;

/**
 * The calls in flight across a fleet. With each batch a node says how many places it holds, which renews its entry and mends
 * whatever the server has lost. A dead node's entry expires.
 */
final class PlacesCounter extends Counter {

    private record Holder(long node, long places, long expiry) {}

    private final List<Holder> holders = new ArrayList<>();
    private final long sender;
    private long heldBySender;

    PlacesCounter(long sender, long heldBySender) {
        this.sender = sender;
        this.heldBySender = heldBySender;
    }

    @Override
    public void advance(Limit limit, long now) {
        holders.removeIf(holder -> holder.node() == sender || holder.expiry() <= now);
        if (heldBySender > 0) {
            holders.add(new Holder(sender, heldBySender, now + HeldPlaces.LIFETIME_MICROS));
        }
    }

    @Override
    public long used(Limit limit, long now) {
        return holders.stream().mapToLong(Holder::places).sum();
    }

    @Override
    public long untilAtMost(Limit limit, long now, long level) {
        return limit.period();
    }

    @Override
    public long take(Limit limit, long now, long delay, long permits) {
        heldBySender += permits;
        advance(limit, now);
        return now;
    }

    @Override
    public void refund(Limit limit, long now, long refundToken, long permits) {
        heldBySender = Math.max(0, heldBySender - permits);
        advance(limit, now);
    }

    @Override
    public long freshAt(Limit limit) {
        return holders.stream().mapToLong(Holder::expiry).max().orElse(Long.MIN_VALUE);
    }

    @Override
    public long[] save() {
        return holders.stream()
                .flatMapToLong(holder -> LongStream.of(holder.node(), holder.places(), holder.expiry()))
                .toArray();
    }

    @Override
    public void restore(long[] saved) {
        requireSound(saved.length % 3 == 0);
        for (int i = 0; i < saved.length; i += 3) {
            holders.add(new Holder(saved[i], saved[i + 1], saved[i + 2]));
        }
    }
}
