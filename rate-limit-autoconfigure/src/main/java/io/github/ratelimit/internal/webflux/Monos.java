package io.github.ratelimit.internal.webflux;

import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.policy.Caller;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoOperator;
import reactor.util.context.Context;

/** Joins Reactor to the engine, which reads a caller synchronously and answers with futures. */
final class Monos {

    private Monos() {}

    /** Returns the value that a Mono has at once, or null. One that would take longer is cancelled. */
    static <T> @Nullable T now(Mono<T> source) {
        CompletableFuture<@Nullable T> value = source.toFuture();
        return value.cancel(false) || value.isCompletedExceptionally() ? null : value.join();
    }

    /** Returns a Mono that has {@link CurrentCaller} set while it is subscribed to, and while it passes on its result. */
    static <T> Mono<T> asCaller(Mono<T> source, Caller caller) {
        return new MonoOperator<T, T>(source) {
            @Override
            public void subscribe(CoreSubscriber<? super T> next) {
                CurrentCaller.runAs(caller, () -> source.subscribe(new AsCaller<>(next, caller)));
            }
        };
    }

    private record AsCaller<T>(CoreSubscriber<? super T> next, Caller caller) implements CoreSubscriber<T> {
        @Override
        public Context currentContext() {
            return next.currentContext();
        }

        @Override
        public void onSubscribe(Subscription subscription) {
            // The subscription itself would let the next operator fuse with the source, and go past this one.
            next.onSubscribe(new Subscription() {
                @Override
                public void request(long count) {
                    subscription.request(count);
                }

                @Override
                public void cancel() {
                    subscription.cancel();
                }
            });
        }

        @Override
        public void onNext(T value) {
            CurrentCaller.runAs(caller, () -> next.onNext(value));
        }

        @Override
        public void onError(Throwable failure) {
            CurrentCaller.runAs(caller, () -> next.onError(failure));
        }

        @Override
        public void onComplete() {
            CurrentCaller.runAs(caller, next::onComplete);
        }
    }
}
