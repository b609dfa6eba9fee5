package io.github.ratelimit.internal.method;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.internal.adapter.BlockingWaiter;
import io.github.ratelimit.internal.adapter.Causes;
import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.adapter.ProtocolCall;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.engine.Refusal;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.Micros;
import io.github.ratelimit.internal.policy.Outcome;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.context.ConfigurableApplicationContext;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.retry.Retry;

/** One JMS, Kafka or Rabbit listener. A refusal would drop or dead-letter its message, so it waits, for as long as its container runs. */
final class Listener {

    private final LimitedMethod method;
    private final Engine engine;
    private final ConfigurableApplicationContext context;
    private final Broker broker;
    private final ListenerWaiter waiter;
    private final Set<AnnotatedMethod> awaited = ConcurrentHashMap.newKeySet();

    /** A listener that a test calls by itself has no container, and must wait all the same. */
    private volatile boolean hasSeenContainer;

    Listener(LimitedMethod method, Engine engine, ConfigurableApplicationContext context) {
        this.method = method;
        this.engine = engine;
        this.context = context;
        this.broker = Broker.of(method.annotated.method());
        this.waiter = new ListenerWaiter(engine.clock(), this::isStopping);
    }

    /** It is not enough that the context is closing. A container that still runs would be given the message again, until it is dead. */
    private boolean isStopping() {
        ConsumerThread consumer = ConsumerThread.CURRENT.get();
        if (Thread.currentThread().isInterrupted() || (consumer != null && consumer.isStopping())) {
            return true;
        }
        if (broker.isListening(context.getBeanFactory())) {
            hasSeenContainer = true;
            return false;
        }
        return hasSeenContainer || context.isClosed();
    }

    @Nullable
    Object deliver(MethodInvocation invocation) throws Throwable {
        if (method.reactive != null) {
            return new Reactive(method.reactive, invocation).result();
        }
        Delivery delivery = new Delivery(waiter, awaited);
        return MethodLimits.closeAfter(
                () -> runUntilNotRefused(invocation, delivery), admit(invocation), ProtocolCall.NONE);
    }

    /** Waits for a message's permits, or throws what gives the message back. */
    Lease admit(MethodInvocation invocation) {
        Lease lease = tryAdmit(invocation);
        if (lease == null) {
            broker.giveBack();
        }
        return requireNonNull(lease);
    }

    /** Returns null if the listener was stopped first. */
    private @Nullable Lease tryAdmit(MethodInvocation invocation) {
        Lease lease = new Lease(engine, waiter, null);
        if (method.limits.isEmpty()) {
            return lease;
        }
        Caller caller = Origin.ofThisThread(null, UnaryOperator.identity()).callerOf(invocation);
        Refusal stopped =
                BlockingWaiter.await(lease.admitWhenFree(caller, () -> method.permits(invocation.getArguments())));
        return stopped == null ? lease : null;
    }

    private @Nullable Object runUntilNotRefused(MethodInvocation invocation, Delivery delivery) throws Throwable {
        Caller before = CurrentCaller.swap(delivery);
        try {
            while (true) {
                try {
                    return ((ProxyMethodInvocation) invocation).invocableClone().proceed();
                } catch (Exception failure) {
                    long pause = pauseAfter(failure, delivery);
                    if (pause == Micros.NEVER) {
                        throw failure;
                    }
                    if (!waiter.sleep(pause)) {
                        broker.giveBack();
                    }
                }
            }
        } finally {
            CurrentCaller.swap(before);
        }
    }

    /** Returns {@link Micros#NEVER} for a failure that is the container's to deal with. */
    private long pauseAfter(Throwable failure, Delivery delivery) {
        RateLimitExceededException refusal = Causes.refusalIn(failure);
        if (refusal == null) {
            return Micros.NEVER;
        }
        return isStopping() ? 0 : delivery.pauseAfter(refusal);
    }

    /**
     * A call of a listener whose result is lazy. It waits in the container's thread too, as nothing else would hold back the messages
     * behind it. Containers acknowledge a result that fails, so one that is stopped never ends.
     */
    private final class Reactive {

        private final ReactiveType type;
        private final MethodInvocation invocation;
        private final Delivery delivery = new Delivery(waiter, awaited);

        Reactive(ReactiveType type, MethodInvocation invocation) {
            this.type = type;
            this.invocation = ((ProxyMethodInvocation) invocation).invocableClone();
        }

        Object result() {
            // A container subscribes at once. Waiting before that lets a stop give the message back, which a coroutine
            // cannot.
            AtomicReference<@Nullable Lease> admitted =
                    new AtomicReference<>(type.suspends() ? null : admit(invocation));
            return type.adapt(Flux.defer(() -> {
                Lease first = admitted.getAndSet(null);
                Lease lease = first != null ? first : tryAdmit(invocation);
                return lease == null
                        ? Flux.never()
                        : Flux.using(() -> lease, held -> run(), held -> held.close(Outcome.DONE));
            }));
        }

        private Flux<Object> run() {
            return Flux.defer(() -> type.invoke(invocation, delivery))
                    .retryWhen(Retry.from(failures -> failures.concatMap(signal -> pause(signal.failure()))))
                    .contextWrite(context -> context.put(CurrentCaller.CONTEXT_KEY, delivery));
        }

        private Mono<Boolean> pause(Throwable failure) {
            long micros = pauseAfter(failure, delivery);
            if (micros == Micros.NEVER) {
                return Mono.error(failure);
            }
            return Mono.fromFuture(engine.clock().completeAfter(TimeUnit.MICROSECONDS.toNanos(micros)))
                    .publishOn(Schedulers.boundedElastic())
                    .then(Mono.defer(() -> isStopping() ? Mono.never() : Mono.just(true)));
        }
    }
}
