package io.github.ratelimit.client;

import io.github.ratelimit.RateLimitClock;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Paces the calls that one server counts together.
 *
 * <p>A call may be sent while each limit has more permits left than there are calls in flight, because the server may
 * not have counted those yet. A reset time promises more permits, but not how many. After a reset, one call is
 * therefore sent as a probe, and its response tells how many may follow.
 *
 * <p>Responses arrive in any order. If a call was sent after a limit was last reported, its response is newer and
 * replaces that report. Of two calls that overlapped, the response with fewer permits left is believed.
 *
 * <p>Callers are served in order of arrival. Nothing here blocks: a caller is told what to wait for, and then asks again.
 */
final class HostPacer {

    /** How long to wait for a probe's response before sending another, so that one slow call does not stop the rest. */
    private static final long PROBE_MAX_WAIT_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final int MAX_LIMITS = 16;

    /**
     * What holds a call. It should ask again after {@code nanos}, or as soon as {@code changed} completes.
     *
     * @param changed completes when the call has come to the head of the queue, or another call has ended
     */
    record Hold(Cause cause, long nanos, CompletableFuture<Void> changed) {

        enum Cause {
            /** Other calls are ahead. */
            QUEUE,
            /** Calls are in flight, whose responses may end the wait. */
            RESPONSES,
            /** Only time can end the wait. */
            RESET
        }
    }

    /** A limit as last reported, when {@code callsSent} calls had been sent. */
    private record KnownLimit(long remaining, long resetAtNanos, boolean concurrent, long callsSent) {}

    private final RateLimitClock clock;
    private final Set<Turn> queue = new LinkedHashSet<>();

    /** Keyed by the hash code of the limit's name, because the server chooses the name and it may be long. */
    private final Map<Integer, KnownLimit> limits = new HashMap<>();

    private long callsSent;
    private long lastSentAtNanos;
    private int inFlight;

    HostPacer(RateLimitClock clock) {
        this.clock = clock;
    }

    /** Puts a call at the end of the queue. A limit that resets after the deadline does not hold it, nor does the queue by then. */
    synchronized Turn join(long deadlineNanos) {
        Turn turn = new Turn(deadlineNanos);
        queue.add(turn);
        return turn;
    }

    /** One attempt's place in the queue, and then among the calls in flight. */
    final class Turn implements AutoCloseable {

        private final long deadlineNanos;

        /** Calls are numbered from 1, in the order in which they were sent. It is 0 unless this one is in flight. */
        private long number;

        private long sentAtNanos;
        private @Nullable CompletableFuture<Void> changed;

        private Turn(long deadlineNanos) {
            this.deadlineNanos = deadlineNanos;
        }

        /** Returns what holds the call. If nothing does, it returns null, and counts the call as in flight. */
        @Nullable
        Hold tryToGo() {
            CompletableFuture<Void> next;
            synchronized (HostPacer.this) {
                if (!queue.contains(this)) {
                    // Another thread has cancelled the call.
                    return null;
                }
                long now = clock.epochNanos();
                boolean isHead = head() == this;
                long openAt = isHead ? openAt(now, deadlineNanos) : deadlineNanos;
                if (openAt > now) {
                    Hold.Cause cause =
                            !isHead ? Hold.Cause.QUEUE : inFlight > 0 ? Hold.Cause.RESPONSES : Hold.Cause.RESET;
                    changed = new CompletableFuture<>();
                    return new Hold(cause, openAt - now, changed);
                }
                queue.remove(this);
                inFlight++;
                number = ++callsSent;
                sentAtNanos = now;
                lastSentAtNanos = now;
                next = signalOfHead();
            }
            wake(next);
            return null;
        }

        /** Ends the attempt, with what its response said if there was one. Later calls do nothing. */
        void end(@Nullable Advice advice) {
            CompletableFuture<Void> next;
            synchronized (HostPacer.this) {
                if (number > 0) {
                    inFlight--;
                    if (advice != null) {
                        learn(this, advice, clock.epochNanos());
                    }
                    number = 0;
                } else if (!queue.remove(this)) {
                    return;
                }
                next = signalOfHead();
            }
            wake(next);
        }

        @Override
        public void close() {
            end(null);
        }
    }

    private @Nullable Turn head() {
        return queue.isEmpty() ? null : queue.iterator().next();
    }

    private @Nullable CompletableFuture<Void> signalOfHead() {
        Turn head = head();
        return head == null ? null : head.changed;
    }

    /** Runs outside the lock, as a future's dependants run in the thread that completes it. */
    private static void wake(@Nullable CompletableFuture<Void> signal) {
        if (signal != null) {
            signal.complete(null);
        }
    }

    private long openAt(long now, long deadlineNanos) {
        long openAt = now;
        for (KnownLimit known : limits.values()) {
            long time = known.remaining() > inFlight ? now : reopensAt(known, now, deadlineNanos);
            if (time <= deadlineNanos) {
                openAt = Math.max(openAt, time);
            }
        }
        return openAt;
    }

    private long reopensAt(KnownLimit known, long now, long deadlineNanos) {
        if (known.concurrent()) {
            return deadlineNanos;
        }
        return now < known.resetAtNanos() || inFlight == 0
                ? known.resetAtNanos()
                : lastSentAtNanos + PROBE_MAX_WAIT_NANOS;
    }

    private void learn(Turn call, Advice advice, long now) {
        // A limit that has reset since is forgotten, unless this response names it again.
        limits.values().removeIf(old -> call.number > old.callsSent() && call.sentAtNanos >= old.resetAtNanos());
        for (Advice.Limit limit : advice.limits()) {
            KnownLimit known =
                    new KnownLimit(limit.remaining(), now + limit.resetAfterNanos(), limit.concurrent(), callsSent);
            int name = limit.name().hashCode();
            KnownLimit old = limits.get(name);
            if (old == null ? limits.size() < MAX_LIMITS : call.number > old.callsSent() || isTighter(known, old)) {
                limits.put(name, known);
            }
        }
    }

    private static boolean isTighter(KnownLimit one, KnownLimit other) {
        return one.remaining() == other.remaining()
                ? one.resetAtNanos() > other.resetAtNanos()
                : one.remaining() < other.remaining();
    }
}
