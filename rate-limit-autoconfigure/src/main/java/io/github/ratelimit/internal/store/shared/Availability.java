package io.github.ratelimit.internal.store.shared;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.support.Scheduler;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Knows which shards the server answers for, and logs when that changes. It owns the link.
 *
 * <p>A shard is down until it joins a {@link Recovery}. It then has the link, and delivers what has piled up. When its recovery is
 * finished it is up, and decisions use it. A failure takes it down again, with all that are on the same server.
 */
final class Availability {

    /** Shards that came back together. */
    static final class Recovery {

        volatile Duration allowedSilence;
        private volatile boolean finished;

        Recovery(Duration allowedSilence) {
            this.allowedSilence = allowedSilence;
        }
    }

    private final String server;
    private final StoreMeters meters;
    private final Duration timeout;

    /** Null for a shard that is down. */
    private final AtomicReferenceArray<@Nullable Recovery> recoveries;

    private volatile @Nullable Link link;
    private volatile boolean sharded = true;
    private volatile boolean allUp;
    private volatile @Nullable String failure;
    private boolean stopped;

    Availability(Remote remote, StoreMeters meters, Duration timeout) {
        this.server = remote.capitalizedName();
        this.meters = meters;
        this.timeout = timeout;
        this.recoveries = new AtomicReferenceArray<>(remote.shards());
    }

    IntStream shards() {
        return IntStream.range(0, recoveries.length());
    }

    boolean isUp() {
        return allUp;
    }

    boolean isUp(int shard) {
        Recovery recovery = recoveries.get(shard);
        return recovery != null && recovery.finished;
    }

    boolean isDown(int shard) {
        return recoveries.get(shard) == null;
    }

    boolean isIn(Recovery recovery, int shard) {
        return recovery.equals(recoveries.get(shard));
    }

    /** Until the first link tells otherwise, the shards are taken to be apart. */
    boolean isSharded() {
        return sharded;
    }

    /** Returns null while all shards are down. */
    @Nullable
    Link link() {
        return link;
    }

    /** Returns null while the shard is down. */
    @Nullable
    Link linkTo(int shard) {
        return isDown(shard) ? null : link;
    }

    Duration allowedSilence(int shard) {
        Recovery recovery = recoveries.get(shard);
        return recovery == null ? timeout : recovery.allowedSilence;
    }

    /** Returns what went wrong last, while any shard is in an outage. */
    @Nullable
    String failure() {
        return failure;
    }

    /**
     * Lets those of the shards that are down join a recovery, and makes a new link the one for all. Returns false, and leaves the
     * link to the caller, if none is down any more.
     */
    synchronized boolean begin(Recovery recovery, Link opened, IntPredicate answering) {
        int[] joining = shards().filter(this::isDown).filter(answering).toArray();
        if (stopped || joining.length == 0) {
            return false;
        }
        sharded = opened.isSharded();
        replaceLink(opened);
        Arrays.stream(joining).forEach(shard -> recoveries.set(shard, recovery));
        return true;
    }

    /** Lets decisions through to the recovery's shards, except those that have failed meanwhile. */
    synchronized void finish(Recovery recovery) {
        if (shards().noneMatch(shard -> isIn(recovery, shard))) {
            return;
        }
        boolean all = shards().allMatch(shard -> isUp(shard) || isIn(recovery, shard));
        if (failure != null) {
            SharedStore.LOG.log(
                    System.Logger.Level.INFO,
                    all
                            ? server + " answers again, and rate limits are shared again."
                            : "A part of " + server + " answers, and rate limits are shared for its keys.");
            failure = all ? null : failure;
        }
        recovery.finished = true;
        allUp = all;
    }

    /** Takes down the shard's server. Returns false if the news is old: the shard is down, or has another link by now. */
    synchronized boolean fail(Link via, int shard, Throwable cause) {
        if (!via.equals(linkTo(shard))) {
            return false;
        }
        Object failed = via.serverOf(shard);
        int[] lost = shards().filter(each -> each == shard || via.serverOf(each).equals(failed))
                .toArray();
        boolean news = failure == null || Arrays.stream(lost).anyMatch(this::isUp);
        failure = describe(cause);
        allUp = false;
        if (news) {
            reportOutage(lost.length == recoveries.length() ? null : failed);
        }
        Arrays.stream(lost).forEach(each -> recoveries.set(each, null));
        if (shards().allMatch(this::isDown)) {
            replaceLink(null);
        }
        return true;
    }

    /** Notes why the shards that are down could not be reached. That starts an outage only at start-up. */
    synchronized void stayDown(Throwable cause) {
        if (!stopped && shards().anyMatch(this::isDown)) {
            boolean news = failure == null;
            failure = describe(cause);
            if (news) {
                reportOutage(null);
            }
        }
    }

    private void reportOutage(@Nullable Object part) {
        meters.outage();
        SharedStore.LOG.log(
                System.Logger.Level.WARNING,
                server + " failed" + (part == null ? "" : " at " + part) + ": " + failure
                        + ". Until it answers again, each rate limit policy follows its on-store-failure setting"
                        + (part == null ? "." : " for the keys that are kept there."));
    }

    private static String describe(Throwable failure) {
        Throwable root = failure;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        return requireNonNullElse(root.getMessage(), root.getClass().getSimpleName())
                .replaceFirst("\\.$", "");
    }

    /** Takes all shards down for good, without calling that an outage. */
    void stop() {
        Link last;
        synchronized (this) {
            stopped = true;
            allUp = false;
            shards().forEach(shard -> recoveries.set(shard, null));
            last = link;
            link = null;
        }
        if (last != null) {
            discard(last);
        }
    }

    private void replaceLink(@Nullable Link next) {
        Link old = link;
        link = next;
        if (old != null) {
            Scheduler.runChore(() -> discard(old));
        }
    }

    /** Closes a link, which may block. */
    void discard(Link unused) {
        try {
            unused.close();
        } catch (RuntimeException e) {
            SharedStore.LOG.log(System.Logger.Level.DEBUG, "A connection to " + server + " did not close cleanly.", e);
        }
    }
}
