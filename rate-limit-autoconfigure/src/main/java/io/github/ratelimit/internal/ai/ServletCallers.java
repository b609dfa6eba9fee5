package io.github.ratelimit.internal.ai;

import static org.springframework.web.context.request.RequestAttributes.SCOPE_REQUEST;

import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.adapter.LapsingCaller;
import io.github.ratelimit.internal.method.MethodLimits;
import io.github.ratelimit.internal.policy.Caller;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import reactor.core.publisher.Hooks;
import reactor.core.scheduler.Schedulers;

/**
 * Hands a servlet request's caller to Reactor, on whose threads Spring AI and MCP run advisors and tools. Neither has a hook of its own that covers
 * a client or server which the application has built by hand. Reactor's automatic propagation is no help here: it would clear the
 * application's own thread-locals wherever that calls {@code subscribe}.
 */
final class ServletCallers implements SmartInitializingSingleton, DisposableBean {

    private static final String DISPATCHED_BY = "org.springframework.web.servlet.DispatcherServlet.CONTEXT";
    private static final String HANDLER = "org.springframework.web.servlet.HandlerMapping.bestMatchingHandler";
    private static final String SNAPSHOT = ServletCallers.class.getName();

    /** Reactor's hooks belong to the JVM, which may run several applications. */
    private final String hookName = SNAPSHOT + UUID.randomUUID();

    private final MethodLimits methods;
    private final ActiveRequest.Finder requests;
    private final ApplicationContext context;

    ServletCallers(MethodLimits methods, ActiveRequest.Finder requests, ApplicationContext context) {
        this.methods = methods;
        this.requests = requests;
        this.context = context;
    }

    @Override
    public void afterSingletonsInstantiated() {
        if (methods.limitsBelowHandlers()) {
            Hooks.onLastOperator(hookName, this::withCallerInContext);
            Schedulers.onScheduleHook(hookName, this::withCallerOnScheduler);
        }
    }

    @Override
    public void destroy() {
        Hooks.resetOnLastOperator(hookName);
        Schedulers.resetOnScheduleHook(hookName);
    }

    /** Runs in the thread that subscribes. A {@code ChatClient}'s stream shows its context to its advisors and tools. */
    private Publisher<Object> withCallerInContext(Publisher<Object> source) {
        Caller caller = callerOfThisThread();
        return caller == null ? source : SubscriberWithCaller.around(source, caller);
    }

    private Runnable withCallerOnScheduler(Runnable task) {
        Caller caller = worksForThisCaller(task) ? callerOfThisThread() : null;
        return caller == null ? task : () -> CurrentCaller.runAs(caller, task);
    }

    /** That holds for the task of a {@code subscribeOn}, and for all of an MCP request. Another may drain a queue that many callers fill. */
    private static boolean worksForThisCaller(Runnable task) {
        if (task.getClass().getName().contains("SubscribeOn")) {
            return true;
        }
        Object handler = attribute(HANDLER);
        String type = handler == null ? "" : handler.getClass().getName();
        return type.startsWith("org.springframework.ai.mcp.") || type.startsWith("io.modelcontextprotocol.");
    }

    /** Returns null until a request has come to its handler, as it may not be authenticated before. */
    private @Nullable Caller callerOfThisThread() {
        Caller current = CurrentCaller.get();
        if (current != null || !isDispatchedHere()) {
            return current;
        }
        if (attribute(SNAPSHOT) instanceof Caller known) {
            return known;
        }
        ActiveRequest request = requests.find();
        if (request == null) {
            return null;
        }
        RequestAttributes attributes = RequestContextHolder.currentRequestAttributes();
        // Copying runs the application's KeyResolver, which may subscribe to something too.
        attributes.setAttribute(SNAPSHOT, Caller.NOBODY, SCOPE_REQUEST);
        Caller snapshot = new LapsingCaller(methods.snapshotOf(request.caller()), request.lease());
        attributes.setAttribute(SNAPSHOT, snapshot, SCOPE_REQUEST);
        return snapshot;
    }

    private boolean isDispatchedHere() {
        return attribute(DISPATCHED_BY) instanceof ApplicationContext dispatcher
                && (dispatcher.equals(context) || context.equals(dispatcher.getParent()));
    }

    private static @Nullable Object attribute(String name) {
        RequestAttributes attributes = RequestContextHolder.getRequestAttributes();
        try {
            return attributes == null ? null : attributes.getAttribute(name, SCOPE_REQUEST);
        } catch (IllegalStateException ended) {
            // The thread has outlived the request that it was handed.
            return null;
        }
    }
}
