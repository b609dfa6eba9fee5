package io.github.ratelimit.internal.method;

import io.github.ratelimit.Decision;
import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.internal.adapter.RefusedException;
import io.github.ratelimit.internal.engine.Refusal;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.Micros;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/**
 * One message on its way through a listener, as the caller of the limited methods further down. It has no address and no user.
 *
 * <p>Such a method refuses as usual, since the listener may catch that. Once a listener has let its refusal through, the method waits
 * for that listener instead. Running the listener again for every refusal would repeat its other work, and a loop might never finish.
 */
final class Delivery implements Caller {

    final ListenerWaiter waiter;

    /** The methods that wait for this listener, shared by all of its deliveries. */
    private final Set<AnnotatedMethod> awaited;

    private final Map<Throwable, AnnotatedMethod> refusals = new WeakHashMap<>();

    Delivery(ListenerWaiter waiter, Set<AnnotatedMethod> awaited) {
        this.waiter = waiter;
        this.awaited = awaited;
    }

    /** Returns the delivery that a caller stands for, or null. */
    static @Nullable Delivery of(Caller caller) {
        if (caller instanceof CallingUser withUser) {
            return of(withUser.caller());
        }
        return caller instanceof Delivery delivery ? delivery : null;
    }

    static boolean waitsFor(Caller caller, LimitedMethod method) {
        Delivery delivery = of(caller);
        return delivery != null && delivery.awaited.contains(method.annotated);
    }

    /** Returns the exception for a method's refusal. A listener can tell by it which method that was. */
    static RefusedException refused(Refusal refusal, LimitedMethod method, Caller caller) {
        RefusedException exception = new RefusedException(refusal);
        Delivery delivery = of(caller);
        if (delivery != null) {
            delivery.note(exception, method.annotated);
        }
        return exception;
    }

    private synchronized void note(Throwable refusal, AnnotatedMethod method) {
        refusals.put(refusal, method);
    }

    /** Returns how long to wait before the listener runs again after this refusal, or {@link Micros#NEVER} if that would not help. */
    synchronized long pauseAfter(RateLimitExceededException refusal) {
        AnnotatedMethod method = refusals.get(refusal);
        if (method != null) {
            // If it was awaited already, another consumer has just learned that, or it was called on an event loop.
            return awaited.add(method) ? 0 : Math.min(Micros.SECOND, Micros.of(refusal.retryAfter()));
        }
        return refusal.retryAfter().equals(Decision.NEVER)
                ? Micros.NEVER
                : Math.max(100 * Micros.MILLISECOND, Micros.of(refusal.retryAfter()));
    }

    @Override
    public @Nullable String value(KeyPart part) {
        return null;
    }
}
