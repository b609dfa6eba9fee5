package io.github.ratelimit.internal.method;

import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.adapter.LapsingCaller;
import io.github.ratelimit.internal.policy.Caller;
import io.micrometer.context.ThreadLocalAccessor;
import org.jspecify.annotations.Nullable;

/** Lets Micrometer's context propagation carry the {@link CurrentCaller} to other threads. That library loads it as a service. */
public final class CurrentCallerAccessor implements ThreadLocalAccessor<Caller> {

    @Override
    public Object key() {
        return CurrentCaller.CONTEXT_KEY;
    }

    @Override
    public @Nullable Caller getValue() {
        return CurrentCaller.get();
    }

    @Override
    public void setValue(Caller caller) {
        CurrentCaller.swap(LapsingCaller.unlessLapsed(caller));
    }

    @Override
    public void setValue() {
        CurrentCaller.swap(null);
    }
}
