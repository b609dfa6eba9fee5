package io.github.ratelimit.internal.ai;

import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.adapter.LapsingCaller;
import io.github.ratelimit.internal.policy.Caller;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/** Adds a caller to a subscriber's context. Under automatic propagation, {@code contextWrite} would also reset thread-locals. */
record SubscriberWithCaller(CoreSubscriber<? super Object> actual, Context context) implements CoreSubscriber<Object> {

    static Publisher<Object> around(Publisher<Object> source, Caller caller) {
        return Operators.liftPublisher((publisher, actual) -> {
                    Context context = actual.currentContext();
                    Caller known = context.getOrDefault(CurrentCaller.CONTEXT_KEY, null);
                    // A pipeline that one request has started may be driven by the next.
                    return known != null && (known == caller || !(known instanceof LapsingCaller))
                            ? actual
                            : new SubscriberWithCaller(actual, context.put(CurrentCaller.CONTEXT_KEY, caller));
                })
                .apply(source);
    }

    @Override
    public Context currentContext() {
        return context;
    }

    @Override
    public void onSubscribe(Subscription subscription) {
        actual.onSubscribe(subscription);
    }

    @Override
    public void onNext(Object value) {
        actual.onNext(value);
    }

    @Override
    public void onError(Throwable failure) {
        actual.onError(failure);
    }

    @Override
    public void onComplete() {
        actual.onComplete();
    }
}
