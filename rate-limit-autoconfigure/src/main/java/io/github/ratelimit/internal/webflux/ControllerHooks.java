package io.github.ratelimit.internal.webflux;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.internal.adapter.Causes;
import io.github.ratelimit.internal.adapter.ExceptionHandlers;
import io.github.ratelimit.internal.adapter.PrivateFields;
import io.github.ratelimit.internal.adapter.RefusedException;
import io.github.ratelimit.internal.engine.PermitRequest;
import io.github.ratelimit.internal.method.MethodLimits;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.http.MediaType;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.method.ControllerAdviceBean;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.annotation.ExceptionHandlerMappingInfo;
import org.springframework.web.method.annotation.ExceptionHandlerMethodResolver;
import org.springframework.web.reactive.BindingContext;
import org.springframework.web.reactive.HandlerAdapter;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.result.method.HandlerMethodArgumentResolver;
import org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/**
 * Gets between WebFlux and a controller's methods, in two places for which WebFlux has no hook. So this class alone reads the
 * private members of {@link RequestMappingHandlerAdapter}, which are the same from Spring 6.2 to 7.1.
 *
 * <ul>
 *   <li>A handler that returns a plain value is admitted when its last argument is there. The annotation's advice could only block.
 *   <li>A refusal is hidden from catch-all exception handlers.
 * </ul>
 */
final class ControllerHooks implements BeanPostProcessor {

    private static final Method HANDLE_EXCEPTION = requireNonNull(ReflectionUtils.findMethod(
            RequestMappingHandlerAdapter.class,
            "handleException",
            ServerWebExchange.class,
            Throwable.class,
            HandlerMethod.class,
            BindingContext.class));

    static {
        ReflectionUtils.makeAccessible(HANDLE_EXCEPTION);
    }

    private final SingletonSupplier<MethodLimits> methods;

    /** Each adapter's exception handlers, by controller. */
    private final List<Map<Class<?>, ExceptionHandlerMethodResolver>> exceptionHandlers = new CopyOnWriteArrayList<>();

    ControllerHooks(Supplier<MethodLimits> methods) {
        this.methods = SingletonSupplier.of(methods);
    }

    /** With virtual threads, plain handlers run on an executor, where the beans that they call must still find the caller. */
    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof RequestMappingHandlerAdapter adapter
                && PrivateFields.find(adapter, "scheduler") instanceof Scheduler blocking) {
            adapter.setBlockingExecutor(task -> {
                LimitedExchange limited = LimitedExchange.ofThisThread();
                blocking.schedule(limited == null ? task : () -> limited.runBlocking(task));
            });
        }
        return bean;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof RequestMappingHandlerAdapter) {
            Object resolver = PrivateFields.get(bean, "methodResolver");
            // A new list, because method validation has the old one, and looks at the types in it.
            List<HandlerMethodArgumentResolver> own = PrivateFields.get(resolver, "requestMappingResolvers");
            new DirectFieldAccessor(resolver)
                    .setPropertyValue("requestMappingResolvers", List.of(new HandlerArguments(own)));
            Map<ControllerAdviceBean, ExceptionHandlerMethodResolver> advice =
                    PrivateFields.get(resolver, "exceptionHandlerAdviceCache");
            advice.replaceAll((each, all) -> new RefusalAware(requireNonNull(each.getBeanType())));
            exceptionHandlers.add(PrivateFields.get(resolver, "exceptionHandlerCache"));
        }
        return bean;
    }

    /** Returns the call of a controller's method, with its admission if that is not left to the advice. */
    Mono<HandlerResult> prepare(
            LimitedExchange limited, HandlerAdapter adapter, HandlerMethod handler, Mono<HandlerResult> call) {
        for (Map<Class<?>, ExceptionHandlerMethodResolver> byController : exceptionHandlers) {
            if (!(byController.get(handler.getBeanType()) instanceof RefusalAware)) {
                byController.put(handler.getBeanType(), new RefusalAware(handler.getBeanType()));
            }
        }
        EndpointPath.protect(limited.exchange(), handler);
        Function<@Nullable Object[], List<PermitRequest>> permits =
                methods.obtain().permitsOfPlainHandler(handler.getMethod(), handler.getBeanType());
        if (permits == null) {
            return call;
        }
        int count = handler.getMethodParameters().length;
        if (count > 0) {
            HandlerArguments.admitWithLast(limited.exchange(), count, permits);
            return call;
        }
        return limited.admitOrFail(permits.apply(new Object[0]))
                .then(call)
                .onErrorResume(
                        RefusedException.class, refusal -> offerToOwnHandler(limited, adapter, handler, refusal));
    }

    /** A handler without arguments is refused before WebFlux has seen it, and so before its exception handlers could. */
    @SuppressWarnings("unchecked")
    private static Mono<HandlerResult> offerToOwnHandler(
            LimitedExchange limited, HandlerAdapter adapter, HandlerMethod handler, RefusedException refusal) {
        limited.onFailure(refusal);
        return (Mono<HandlerResult>) requireNonNull(
                ReflectionUtils.invokeMethod(HANDLE_EXCEPTION, adapter, limited.exchange(), refusal, handler, null));
    }

    private static final class RefusalAware extends ExceptionHandlerMethodResolver {
        RefusalAware(Class<?> type) {
            super(type);
        }

        @Override
        public @Nullable ExceptionHandlerMappingInfo resolveExceptionMapping(Throwable failure, MediaType type) {
            RateLimitExceededException refusal = Causes.refusalIn(failure);
            ExceptionHandlerMappingInfo handler =
                    super.resolveExceptionMapping(refusal != null ? refusal : failure, type);
            if (handler == null || (refusal != null && !ExceptionHandlers.namesRefusal(handler.getExceptionTypes()))) {
                return null;
            }
            // The exception gets no further, so this is the last chance to see it.
            LimitedExchange limited = LimitedExchange.ofThisThread();
            if (limited != null) {
                limited.onFailure(failure);
            }
            return handler;
        }
    }
}
