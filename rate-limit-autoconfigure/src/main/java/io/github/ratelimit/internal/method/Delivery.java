package io.github.ratelimit.internal.method;

import io.github.ratelimit.Decision;
import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.internal.adapter.AsyncWaiter;
import io.github.ratelimit.internal.engine.Waiter;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.support.Scheduler;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One message on its way through a listener, as the caller of the limited calls further down. It has no address and no user.
 *
 * <p>Such a call refuses as usual, since the listener may catch that. Once a listener has let its refusal through, it waits
 * for that listener instead. Running the listener again for every refusal would repeat its other work, and a loop might never finish.
 */
final class Delivery implements Caller {

    private static final long SHORTEST_PAUSE_MICROS = 100 * Micros.MILLISECOND;
    private static final long LONGEST_BACK_OFF_MICROS = 60 * Micros.SECOND;

    private final RateLimitClock clock;
    private final BooleanSupplier listenerStopping;
    private final Thread thread = Thread.currentThread();
    private final @Nullable ConsumerThread consumer = ConsumerThread.CURRENT.get();

    /** The {@linkplain Demand#source sources} that wait for this listener, shared by all of its deliveries. */
    private final Set<Object> awaited;

    private final Map<Throwable, Object> refusals = new WeakHashMap<>();
    private long backOffMicros = SHORTEST_PAUSE_MICROS;

    /** Must be called in the thread that delivers the message. */
    Delivery(RateLimitClock clock, BooleanSupplier listenerStopping, Set<Object> awaited) {
        this.clock = clock;
        this.listenerStopping = listenerStopping;
        this.awaited = awaited;
    }

    /** Returns the delivery that a caller stands for, or null. */
    static @Nullable Delivery of(Caller caller) {
        if (caller instanceof CallingUser withUser) {
            return of(withUser.caller());
        }
        return caller instanceof Delivery delivery ? delivery : null;
    }

    /** Any thread may ask. */
    boolean isStopping() {
        return (consumer != null && consumer.isStopping()) || listenerStopping.getAsBoolean();
    }

    ListenerWaiter blockingWaiter() {
        return new ListenerWaiter(clock, this::isStopping);
    }

    /** The listener may block on that result. Only a wait in its own thread can then keep its consumer alive. */
    Waiter waiterForLaterResult() {
        return Thread.currentThread().equals(thread) ? blockingWaiter() : new UntilStopped();
    }

    boolean waitsFor(Object source) {
        return awaited.contains(source);
    }

    synchronized void note(Throwable refusal, Object source) {
        refusals.put(refusal, source);
    }

    /** Returns how long to wait before the listener runs again after this refusal, or {@link Micros#NEVER} if that would not help. */
    synchronized long pauseAfter(RateLimitExceededException refusal) {
        Object source = refusals.get(refusal);
        if (source == null) {
            return refusal.retryAfter().equals(Decision.NEVER)
                    ? Micros.NEVER
                    : Math.max(backOff(), Micros.of(refusal.retryAfter()));
        }
        boolean waitsFromNowOn = awaited.add(source);
        if (waitsFromNowOn) {
            return 0;
        }
        // Another consumer has only just made it wait, or it was called on an event loop, where it cannot.
        return Math.min(Micros.SECOND, Micros.of(refusal.retryAfter()));
    }

    /** A call that cannot be made to wait may be refused in every run. The pauses grow, so that its other work is seldom repeated. */
    private long backOff() {
        long micros = backOffMicros;
        backOffMicros = Math.min(2 * micros, LONGEST_BACK_OFF_MICROS);
        return micros;
    }

    /** Holds no thread, and gives up when the listener is stopped. */
    private final class UntilStopped extends AsyncWaiter {

        private static final long CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

        UntilStopped() {
            super(clock);
        }

        @Override
        public CompletableFuture<Boolean> pause(long micros) {
            return watch(super.pause(micros));
        }

        @Override
        public <T> CompletableFuture<@Nullable T> queue(CompletableFuture<@Nullable T> turn) {
            return watch(super.queue(turn));
        }

        /** A container stops in real time, whatever the limits' clock says. */
        @SuppressWarnings("FutureReturnValueIgnored") // The checks end with the wait.
        private <W extends CompletableFuture<?>> W watch(W wait) {
            if (isStopping()) {
                giveUp();
            } else {
                Scheduler.after(CHECK_NANOS, () -> {
                    if (!wait.isDone()) {
                        Scheduler.CALLBACKS.execute(() -> watch(wait));
                    }
                });
            }
            return wait;
        }
    }

    @Override
    public @Nullable String value(KeyPart part) {
        return null;
    }
}
