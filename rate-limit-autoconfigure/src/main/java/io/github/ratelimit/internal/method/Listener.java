package io.github.ratelimit.internal.method;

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
import io.github.ratelimit.internal.support.Scheduler;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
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
    private static final System.Logger LOG = System.getLogger(Listener.class.getName());

    /** A container subscribes at once. A result that has no subscriber after this long was dropped. */
    private static final long SUBSCRIPTION_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** Runs listeners again whose futures were refused. They may block there. */
    private static final Executor RERUNS = Scheduler.newPool("rate-limit-listeners", 16);

    private final LimitedMethod method;
    private final Engine engine;
    private final ConfigurableApplicationContext context;
    private final Broker broker;
    private final ListenerWaiter waiter;
    private final Set<Object> awaited = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean warnedOfOwnConcurrency = new AtomicBoolean();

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
        return run(invocation, admit(invocation));
    }

    /** Runs the listener for a message that was admitted, and closes its lease. */
    @Nullable
    Object run(MethodInvocation invocation, Lease lease) throws Throwable {
        MethodInvocation unused = ((ProxyMethodInvocation) invocation).invocableClone();
        Delivery delivery = newDelivery();
        return MethodLimits.closeAfter(
                () -> {
                    Object result = runUntilNotRefused(unused, delivery);
                    return method.returnsFuture() && result instanceof CompletionStage<?> pending
                            ? new Later(unused, delivery).resultOf(pending)
                            : result;
                },
                lease,
                ProtocolCall.NONE);
    }

    private Delivery newDelivery() {
        return new Delivery(engine.clock(), this::isStopping, awaited);
    }

    /** Waits for a message's permits, or throws what gives the message back. */
    Lease admit(MethodInvocation invocation) throws Throwable {
        Lease lease = tryAdmit(invocation);
        if (lease == null) {
            throw broker.giveBack();
        }
        return lease;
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
        while (true) {
            try {
                return runOnce(invocation, delivery);
            } catch (Exception failure) {
                long pause = pauseAfter(failure, delivery);
                if (pause == Micros.NEVER) {
                    throw failure;
                }
                if (!waiter.sleep(pause)) {
                    throw broker.giveBack();
                }
            }
        }
    }

    private static @Nullable Object runOnce(MethodInvocation invocation, Delivery delivery) throws Throwable {
        Caller before = CurrentCaller.swap(delivery);
        try {
            return ((ProxyMethodInvocation) invocation).invocableClone().proceed();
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
        if (isByOwnConcurrency(refusal) && !warnedOfOwnConcurrency.getAndSet(true)) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    method.annotated.where()
                            + " holds a concurrency place, and calls a bean that needs another under the same policy."
                            + " It may wait for ever. Remove one of the two annotations, or give the bean a policy of its own.");
        }
        return delivery.isStopping() ? 0 : delivery.pauseAfter(refusal);
    }

    private boolean isByOwnConcurrency(RateLimitExceededException refusal) {
        return method.policies()
                .flatMap(policy -> policy.effectiveLimits(null, null).limits().stream())
                .anyMatch(limit ->
                        limit.countsPlaces() && refusal.violatedPolicies().contains(limit.name()));
    }

    /** A call of a listener that has returned a future. If a refusal fails that, the listener runs again in another thread. */
    @SuppressWarnings("FutureReturnValueIgnored") // Each callback passes its failure on to the result.
    private final class Later {

        private final MethodInvocation invocation;
        private final Delivery delivery;

        /** It stays incomplete if the container stops first, which leaves the message unacknowledged. */
        private final CompletableFuture<@Nullable Object> result = new CompletableFuture<>();

        Later(MethodInvocation invocation, Delivery delivery) {
            this.invocation = invocation;
            this.delivery = delivery;
        }

        CompletableFuture<@Nullable Object> resultOf(CompletionStage<?> run) {
            run.whenComplete((value, failure) -> {
                if (failure == null) {
                    result.complete(value);
                } else {
                    onFailure(failure);
                }
            });
            return result;
        }

        private void onFailure(Throwable failure) {
            long micros = pauseAfter(failure, delivery);
            if (micros == Micros.NEVER) {
                result.completeExceptionally(failure);
            } else {
                engine.clock()
                        .completeAfter(TimeUnit.MICROSECONDS.toNanos(micros))
                        .thenRunAsync(this::runAgain, RERUNS);
            }
        }

        private void runAgain() {
            try {
                if (!result.isDone() && !delivery.isStopping()) {
                    resultOf(
                            runOnce(invocation, delivery) instanceof CompletionStage<?> run
                                    ? run
                                    : CompletableFuture.completedFuture(null));
                }
            } catch (Throwable failure) {
                onFailure(failure);
            }
        }
    }

    /**
     * A call of a listener whose result is lazy. It waits in the container's thread too, as nothing else would hold back the messages
     * behind it. A container would acknowledge the message if the result failed. So once the listener is stopped, its result never ends.
     */
    private final class Reactive {

        private final ReactiveType type;
        private final MethodInvocation invocation;
        private final Delivery delivery = newDelivery();

        Reactive(ReactiveType type, MethodInvocation invocation) {
            this.type = type;
            this.invocation = ((ProxyMethodInvocation) invocation).invocableClone();
        }

        @SuppressWarnings("FutureReturnValueIgnored") // The timer does nothing once the result has a subscriber.
        Object result() throws Throwable {
            // Only an exception from the method itself gives the message back, so the wait comes before the result.
            // A suspending function would turn that exception into a failed result, and waits when it is subscribed to.
            Lease ahead = type.suspends() ? null : admit(invocation);
            AtomicReference<@Nullable Lease> admitted = new AtomicReference<>(ahead);
            if (ahead != null && ahead.holdsPlaces()) {
                Scheduler.after(SUBSCRIPTION_NANOS, () -> {
                    if (admitted.compareAndSet(ahead, null)) {
                        ahead.cancel();
                    }
                });
            }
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
                    .then(Mono.defer(() -> delivery.isStopping() ? Mono.never() : Mono.just(true)));
        }
    }
}
