package io.github.ratelimit.internal.method;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.policy.Caller;
import java.lang.reflect.Method;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.ThreadContextElementKt;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodParameter;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A method's lazy result, which Spring can turn into a {@link Publisher} and back.
 *
 * @param suspends whether the method is a suspending function of Kotlin
 */
record ReactiveType(ReactiveAdapter adapter, boolean suspends) {

    private static final boolean HAS_COROUTINES =
            ClassUtils.isPresent("kotlinx.coroutines.reactor.MonoKt", ReactiveType.class.getClassLoader());

    /** Returns null if the method does its work, or starts it, when it is called. */
    static @Nullable ReactiveType of(Method method) {
        boolean suspends = HAS_COROUTINES && KotlinDetector.isSuspendingFunction(method);
        Class<?> type = suspends ? seenByAdvice(method) : method.getReturnType();
        ReactiveAdapter adapter = ReactiveAdapterRegistry.getSharedInstance().getAdapter(type);
        // The registry also matches a subclass, such as ConnectableFlux, which it cannot make.
        return adapter != null && adapter.getDescriptor().isDeferred() && type == adapter.getReactiveType()
                ? new ReactiveType(adapter, suspends)
                : null;
    }

    /** Spring's proxies show a suspending function to their advice as one that returns a {@link Mono} or a {@link Flux}. */
    private static Class<?> seenByAdvice(Method suspending) {
        String result = new MethodParameter(suspending, -1).getParameterType().getName();
        return result.equals("kotlinx.coroutines.flow.Flow") ? Flux.class : Mono.class;
    }

    /** Runs the method's body as this caller. The invocation stays unused, so it serves the next subscription too. */
    Publisher<Object> invoke(MethodInvocation invocation, Caller caller) {
        MethodInvocation copy = ((ProxyMethodInvocation) invocation).invocableClone();
        if (suspends) {
            Coroutines.runAs(caller, copy.getArguments());
        }
        Caller before = CurrentCaller.swap(caller);
        try {
            return adapter.toPublisher(copy.proceed());
        } catch (Throwable failure) {
            return Mono.error(failure);
        } finally {
            CurrentCaller.swap(before);
        }
    }

    /** Returns the results as the method's own type. A single value is passed on once its source has ended, and freed its place. */
    Object adapt(Flux<Object> results) {
        return adapter.fromPublisher(adapter.isMultiValue() ? results : results.singleOrEmpty());
    }

    /** A separate class, so that Kotlin is loaded only if it is present. */
    private static final class Coroutines {

        /** Spring starts the function in the context of its last argument, which then sets the caller on each thread that runs it. */
        @SuppressWarnings("unchecked")
        static void runAs(Caller caller, @Nullable Object[] arguments) {
            Continuation<Object> original = (Continuation<Object>) requireNonNull(arguments[arguments.length - 1]);
            CoroutineContext context = original.getContext()
                    .plus(ThreadContextElementKt.asContextElement(CurrentCaller.OF_THREAD, caller));
            arguments[arguments.length - 1] = new Continuation<Object>() {
                @Override
                public CoroutineContext getContext() {
                    return context;
                }

                @Override
                public void resumeWith(Object result) {
                    original.resumeWith(result);
                }
            };
        }
    }
}
