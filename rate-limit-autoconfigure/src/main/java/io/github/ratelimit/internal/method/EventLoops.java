package io.github.ratelimit.internal.method;

import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.Policy;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import reactor.core.scheduler.Schedulers;

/** Knows the threads that must not block, and says what a plain limited method cannot do on them. */
final class EventLoops {

    static final boolean HAS_REACTOR =
            ClassUtils.isPresent("reactor.core.publisher.Flux", EventLoops.class.getClassLoader());

    private static final System.Logger LOG = System.getLogger(EventLoops.class.getName());

    private final Engine engine;
    private final Set<AnnotatedMethod> reported = ConcurrentHashMap.newKeySet();

    EventLoops(Engine engine) {
        this.engine = engine;
    }

    static boolean isThisThread() {
        return HAS_REACTOR && Schedulers.isInNonBlockingThread();
    }

    /** Logs what is wrong with this call of a plain method on an event loop, once for each method. */
    void check(LimitedMethod method, Caller caller) {
        String problem = reported.contains(method.annotated) ? null : problemOf(method, caller);
        if (problem != null && reported.add(method.annotated)) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    method.annotated.where() + " has a rate limit and was called on an event loop, where " + problem
                            + ". Make it return a Mono. This is logged once.");
        }
    }

    private @Nullable String problemOf(LimitedMethod method, Caller caller) {
        for (MethodLimit limit : method.limits) {
            Policy policy = engine.limiter(limit.policy).policy();
            if (!policy.enabled()) {
                continue;
            }
            if (engine.store().isShared()) {
                return "it blocks that thread until the store has answered";
            }
            if (engine.mustAskResolver(caller)) {
                return "it blocks that thread while the ClientResolver runs";
            }
            if (caller == Caller.NOBODY && method.countsCallers()) {
                return "it cannot tell who is calling, so all such calls share one allowance";
            }
            if (policy.effectiveLimits(null, null).maxWaitMicros() > 0) {
                return "it must not sleep, so a call that would have to wait is refused";
            }
        }
        return null;
    }
}
