package io.github.ratelimit.internal.webflux;

import java.util.function.Consumer;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/** Passes each signal on. A subclass does several operators' work in one, as each operator costs every request some time. */
abstract class Relay<T> implements CoreSubscriber<T>, Subscription {

    protected final CoreSubscriber<? super T> next;

    private volatile Subscription source = Operators.emptySubscription();

    Relay(CoreSubscriber<? super T> next) {
        this.next = next;
    }

    static <T> Mono<T> mono(Consumer<CoreSubscriber<? super T>> subscribe) {
        return new Mono<>() {
            @Override
            public void subscribe(CoreSubscriber<? super T> next) {
                subscribe.accept(next);
            }
        };
    }

    @Override
    public Context currentContext() {
        return next.currentContext();
    }

    @Override
    public final void onSubscribe(Subscription subscription) {
        source = subscription;
        next.onSubscribe(this);
    }

    @Override
    public void onNext(T value) {
        next.onNext(value);
    }

    @Override
    public final void request(long count) {
        source.request(count);
    }

    @Override
    public void cancel() {
        source.cancel();
    }
}
