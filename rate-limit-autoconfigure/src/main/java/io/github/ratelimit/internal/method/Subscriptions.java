package io.github.ratelimit.internal.method;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.internal.adapter.BlockingWaiter;
import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.adapter.RefusedException;
import io.github.ratelimit.internal.engine.Refusal;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.security.Users;
import io.github.ratelimit.internal.support.Scheduler;
import java.security.Principal;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinTask;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.core.context.SecurityContext;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/** The steps of a call that is made by subscribing to it: finding its caller, and waiting for its admission. */
public final class Subscriptions {

    private Subscriptions() {}

    /** Makes a call for the caller and the user of a Reactor context, or else for those of the thread that it came from. */
    public static <T> Publisher<T> withCaller(
            Origin origin, ContextView context, @Nullable Object[] arguments, Function<Caller, Publisher<T>> call) {
        Caller caller = requireNonNull(context.getOrDefault(CurrentCaller.CONTEXT_KEY, origin.caller()));
        if (Users.HAS_SPRING_SECURITY && Security.isIn(context)) {
            return Security.user()
                    .map(user -> CallingUser.of(caller, user, arguments))
                    .switchIfEmpty(Mono.fromSupplier(() -> CallingUser.of(caller, origin.user(), arguments)))
                    .flatMapMany(call);
        }
        return call.apply(CallingUser.of(caller, origin.user(), arguments));
    }

    /** Subscribes to the body once its call is admitted, or else fails with the refusal. */
    public static <T> Publisher<T> after(CompletableFuture<@Nullable Refusal> admission, Supplier<Publisher<T>> body) {
        return after(admission, RefusedException::new, body);
    }

    static <T> Publisher<T> after(
            CompletableFuture<@Nullable Refusal> admission,
            Function<Refusal, RefusedException> error,
            Supplier<Publisher<T>> body) {
        if (admission.isDone()) {
            Refusal refusal = BlockingWaiter.await(admission);
            return refusal == null ? body.get() : Mono.error(error.apply(refusal));
        }
        Mono<Optional<Refusal>> answer = Mono.fromFuture(admission.thenApply(Optional::ofNullable), true);
        // A subscriber that was allowed to block may go on to do so, and must not hold up the limiter's few threads.
        boolean mayBlock = !Schedulers.isInNonBlockingThread() && ForkJoinTask.getPool() != Scheduler.CALLBACKS;
        return (mayBlock ? answer.publishOn(Schedulers.boundedElastic()) : answer)
                .flatMapMany(refusal -> refusal.isEmpty() ? body.get() : Mono.error(error.apply(refusal.get())));
    }

    /** A separate class, so that Spring Security is loaded only if it is present. */
    private static final class Security {

        static boolean isIn(ContextView context) {
            return context.hasKey(SecurityContext.class);
        }

        static Mono<Principal> user() {
            return ReactiveSecurityContextHolder.getContext()
                    .<Principal>mapNotNull(SecurityContext::getAuthentication)
                    .filter(Users::isAuthenticated);
        }
    }
}
