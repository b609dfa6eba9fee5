package io.github.ratelimit.internal.method;

import io.github.ratelimit.internal.adapter.ProtocolCall;
import io.github.ratelimit.internal.engine.Lease;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.concurrent.Callable;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** A method's {@link Callable}, which ends the method's lease when it has run, or when it is garbage collected without having run. */
final class LeasedCallable implements Callable<@Nullable Object> {

    private final Callable<?> work;
    private final Lease lease;
    private final ProtocolCall protocol;
    private final Cleaner.Cleanable whenDropped;

    private LeasedCallable(Callable<?> work, Lease lease, ProtocolCall protocol) {
        this.work = work;
        this.lease = lease;
        this.protocol = protocol;
        this.whenDropped = DroppedTasks.CLEANER.register(this, () -> protocol.end(lease, false));
    }

    /** Calls a method that is declared to return a {@code Callable}. Its own is passed on if nothing depends on how that ends. */
    static @Nullable Object resultOf(MethodInvocation invocation, Lease lease, ProtocolCall protocol) throws Throwable {
        Object result;
        try {
            result = invocation.proceed();
        } catch (Throwable failure) {
            protocol.end(lease, false);
            throw failure;
        }
        if (result instanceof Callable<?> work && (lease.holdsPlaces() || lease.checksCredentials())) {
            return new LeasedCallable(work, lease, protocol);
        }
        protocol.end(lease, true);
        return result;
    }

    @Override
    public @Nullable Object call() throws Exception {
        try {
            Object result = work.call();
            protocol.end(lease, true);
            return result;
        } finally {
            // A lease ends once, so this matters only after a failure.
            whenDropped.clean();
            Reference.reachabilityFence(this);
        }
    }
}
