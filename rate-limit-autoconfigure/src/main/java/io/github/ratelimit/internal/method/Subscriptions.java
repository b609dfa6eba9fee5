package io.github.ratelimit.internal.method;

import io.github.ratelimit.internal.adapter.BlockingWaiter;
import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.adapter.LapsingCaller;
import io.github.ratelimit.internal.adapter.ProtocolCall;
import io.github.ratelimit.internal.adapter.RefusedException;
import io.github.ratelimit.internal.engine.Refusal;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.security.ReactiveUsers;
import io.github.ratelimit.internal.support.Scheduler;
import java.security.Principal;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinTask;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/** The steps of a call that is made by subscribing to it: finding its caller, and waiting for its admission. */
public final class Subscriptions {

    private Subscriptions() {}

    /** Makes a call for the caller of a Reactor context, or else for that of {@code origin}. */
    public static <T> Publisher<T> withCaller(
            Origin origin, ContextView context, @Nullable Object[] arguments, Function<Caller, Publisher<T>> call) {
        return withCaller(origin, () -> origin, context, arguments, call);
    }

    /**
     * Makes a call for whoever subscribes, in the order that {@link Origin} gives.
     *
     * @param maker the origin of the thread that called the method
     * @param subscriber gives that of the thread that subscribes
     */
    public static <T> Publisher<T> withCaller(
            Origin maker,
            Supplier<Origin> subscriber,
            ContextView context,
            @Nullable Object[] arguments,
            Function<Caller, Publisher<T>> call) {
        Origin origin = Origin.ofSubscription(context.getOrDefault(CurrentCaller.CONTEXT_KEY, null), subscriber, maker);
        Caller caller = LapsingCaller.lasting(origin.caller());
        Mono<Principal> signedIn = ReactiveUsers.in(context);
        if (signedIn != null) {
            return signedIn.map(user -> CallingUser.of(caller, user, arguments))
                    .switchIfEmpty(Mono.fromSupplier(() -> CallingUser.of(caller, origin.user(), arguments)))
                    .flatMapMany(call);
        }
        return call.apply(CallingUser.of(caller, origin.user(), arguments));
    }

    /** Admits each subscription as a call, and then subscribes to its body. {@code end} is run however that ends. */
    public static <T> Flux<T> admitted(
            StandAloneCall alone,
            ProtocolCall protocol,
            Function<PendingCall, Publisher<T>> body,
            Consumer<PendingCall> end) {
        return Flux.using(
                () -> alone.open(protocol),
                call -> call.lease.waiter() instanceof ListenerWaiter
                        // This wait holds the thread. The subscriber must first get the means to cancel it.
                        ? Mono.just(call).hide().flatMapMany(same -> admit(alone, call, body))
                        : admit(alone, call, body),
                end);
    }

    private static <T> Publisher<T> admit(
            StandAloneCall alone, PendingCall call, Function<PendingCall, Publisher<T>> body) {
        CompletableFuture<@Nullable Refusal> admission = alone.admit(call.lease);
        if (call.isAbandoned()) {
            // The subscriber has cancelled, and Reactor would log an error that nobody receives.
            return Mono.empty();
        }
        call.late = !admission.isDone();
        return after(admission, alone::refused, () -> call.start() ? body.apply(call) : Mono.empty());
    }

    /** Subscribes to the body once its call is admitted, or else fails with the refusal. */
    public static <T> Publisher<T> after(CompletableFuture<@Nullable Refusal> admission, Supplier<Publisher<T>> body) {
        return after(admission, RefusedException::new, body);
    }

    private static <T> Publisher<T> after(
            CompletableFuture<@Nullable Refusal> admission,
            Function<Refusal, RefusedException> error,
            Supplier<Publisher<T>> body) {
        if (admission.isDone()) {
            Refusal refusal = BlockingWaiter.await(admission);
            return refusal == null ? body.get() : Mono.error(error.apply(refusal));
        }
        Mono<Optional<Refusal>> answer = Mono.fromFuture(admission.thenApply(Optional::ofNullable), true);
        // The answer arrives on one of the limiter's few threads. Code that could block where it subscribed
        // may block in the body too, so it is moved to a thread that is meant for that.
        boolean mayBlock = !Schedulers.isInNonBlockingThread() && ForkJoinTask.getPool() != Scheduler.CALLBACKS;
        return (mayBlock ? answer.publishOn(Schedulers.boundedElastic()) : answer)
                .flatMapMany(refusal -> refusal.isEmpty() ? body.get() : Mono.error(error.apply(refusal.get())));
    }
}
