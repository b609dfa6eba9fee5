package io.github.ratelimit.internal.method;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.adapter.RefusedException;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.engine.PermitRequest;
import io.github.ratelimit.internal.engine.Stage;
import io.github.ratelimit.internal.policy.Caller;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/** Limits a method that returns a {@link CompletionStage} without blocking its caller. A refusal fails the stage. */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback passes its failure on to the result.
final class StageCalls {

    private StageCalls() {}

    static CompletableFuture<@Nullable Object> call(
            Engine engine, MethodInvocation invocation, Caller caller, List<PermitRequest> permits) {
        MethodInvocation later = ((ProxyMethodInvocation) invocation).invocableClone();
        PendingCall call = new PendingCall(engine);
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        call.lease
                .admit(Stage.METHOD, caller, permits)
                .thenCompose(refusal -> {
                    if (refusal != null) {
                        throw new RefusedException(refusal);
                    }
                    return call.start() ? proceed(later, caller, result) : result;
                })
                .whenComplete((value, failure) -> {
                    call.end();
                    if (failure == null) {
                        result.complete(value);
                    } else {
                        result.completeExceptionally(failure);
                    }
                });
        result.whenComplete((value, failure) -> call.endUnlessStarted());
        return result;
    }

    @SuppressWarnings("unchecked")
    private static CompletionStage<@Nullable Object> proceed(
            MethodInvocation invocation, Caller caller, CompletableFuture<?> result) {
        Caller before = CurrentCaller.swap(caller);
        try {
            Object own = invocation.proceed();
            if (own instanceof Future<?> cancellable) {
                result.whenComplete((value, failure) -> {
                    if (result.isCancelled()) {
                        cancellable.cancel(false);
                    }
                });
            }
            return own == null ? completedFuture(null) : (CompletionStage<@Nullable Object>) own;
        } catch (Throwable failure) {
            return CompletableFuture.failedFuture(failure);
        } finally {
            CurrentCaller.swap(before);
        }
    }
}
