package io.github.ratelimit.internal.webflux;

import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.policy.Caller;
import java.util.function.Supplier;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;

/** Has {@link CurrentCaller} set while a Mono is subscribed to and while it passes on its result, so that plain beans find the caller. */
class AsCaller<T> extends Relay<T> {

    private final Caller caller;

    AsCaller(CoreSubscriber<? super T> next, Caller caller) {
        super(next);
        this.caller = caller;
    }

    static <T> Mono<T> around(Mono<T> source, Caller caller) {
        return mono(next -> new AsCaller<T>(next, caller).subscribeTo(() -> source));
    }

    final void subscribeTo(Supplier<Mono<T>> source) {
        CurrentCaller.runAs(caller, () -> Mono.defer(source).subscribe(this));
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
