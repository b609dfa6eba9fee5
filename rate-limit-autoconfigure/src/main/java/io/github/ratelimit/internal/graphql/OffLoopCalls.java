package io.github.ratelimit.internal.graphql;

import io.github.ratelimit.internal.adapter.PrivateFields;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.method.MethodLimits;
import io.github.ratelimit.internal.support.Scheduler;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.graphql.data.method.HandlerMethod;
import org.springframework.graphql.data.method.annotation.support.AnnotatedControllerDetectionSupport;
import org.springframework.scheduling.SchedulingTaskExecutor;
import org.springframework.util.function.SingletonSupplier;

/**
 * On WebFlux, has Spring for GraphQL call a limited method with a plain result off the event loop, as it does for virtual threads. The
 * limit of such a method can wait only by blocking.
 */
final class OffLoopCalls implements BeanPostProcessor {

    private final SingletonSupplier<MethodLimits> methods;
    private final SingletonSupplier<Engine> engine;

    /** The policies of the methods that are moved. */
    private final Set<String> policies = ConcurrentHashMap.newKeySet();

    /**
     * One controller method that returns a Callable changes the threading of every limited plain field: they all go to the application's
     * executor then, as a task does not tell which method it calls.
     */
    private volatile boolean hasCallables;

    OffLoopCalls(BeanFactory beans) {
        this.methods = SingletonSupplier.of(() -> beans.getBean(MethodLimits.class));
        this.engine = SingletonSupplier.of(() -> beans.getBean(Engine.class));
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof AnnotatedControllerDetectionSupport<?> controllers) {
            Executor own = controllers.getExecutor();
            if (own == null || (own instanceof SchedulingTaskExecutor tasks && tasks.prefersShortLivedTasks())) {
                // Spring would use this executor only for the Callables that controllers return.
                controllers.setExecutor(task -> execute(task, own));
                controllers.setBlockingMethodPredicate(this::isLimitedAndPlain);
            } else {
                Predicate<HandlerMethod> blocking = PrivateFields.get(controllers, "blockingMethodPredicate");
                controllers.setBlockingMethodPredicate(blocking.or(this::isLimitedAndPlain));
            }
        }
        return bean;
    }

    /** Spring asks this once for each controller method, at start-up. */
    private boolean isLimitedAndPlain(HandlerMethod handler) {
        Class<?> result = handler.getMethod().getReturnType();
        if (result == Callable.class) {
            hasCallables = true;
            return false;
        }
        if (ReactiveAdapterRegistry.getSharedInstance().getAdapter(result) != null
                || KotlinDetector.isSuspendingFunction(handler.getMethod())) {
            return false;
        }
        Set<String> own = methods.obtain()
                .costsOf(handler.getMethod(), handler.getBeanType())
                .keySet();
        policies.addAll(own);
        return !own.isEmpty();
    }

    /** A decision in memory takes less time than a change of threads. A task may be a Callable, which must keep its executor. */
    private void execute(Runnable task, @Nullable Executor own) {
        if (hasCallables) {
            (own != null ? own : Scheduler.WORKERS).execute(task);
        } else if (mayWait()) {
            Scheduler.WORKERS.execute(task);
        } else {
            task.run();
        }
    }

    private boolean mayWait() {
        for (String policy : policies) {
            if (engine.obtain().limiter(policy).mayWait()) {
                return true;
            }
        }
        return false;
    }
}
