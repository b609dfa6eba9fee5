package io.github.ratelimit.internal.method;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.adapter.ProtocolCall;
import io.github.ratelimit.internal.engine.Refusal;
import io.github.ratelimit.internal.policy.Caller;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/** Limits a method that returns a {@link CompletionStage} without blocking its caller. A refusal fails the stage. */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback passes its failure on to the result.
final class FutureCalls {

    private FutureCalls() {}

    static CompletableFuture<@Nullable Object> call(
            LimitedMethod method, MethodInvocation invocation, StandAloneCall alone) {
        Caller caller = alone.caller();
        MethodInvocation later = ((ProxyMethodInvocation) invocation).invocableClone();
        ProtocolCall protocol = method.protocolOf(caller);
        PendingCall call = alone.open(protocol);
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        CompletableFuture<@Nullable Refusal> admission = alone.admit(call.lease);
        boolean late = !admission.isDone();
        admission
                .thenCompose(refusal -> {
                    if (refusal != null) {
                        throw alone.refused(refusal);
                    }
                    CompletionStage<@Nullable Object> own = call.start() ? proceed(later, caller, result) : result;
                    if (late) {
                        protocol.onLateStart();
                    }
                    return own;
                })
                .whenComplete((value, failure) -> {
                    if (failure == null) {
                        call.onAnswer();
                    }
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
