package io.github.ratelimit.internal.servlet;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.internal.adapter.Causes;
import io.github.ratelimit.internal.adapter.ExceptionHandlers;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.http.MediaType;
import org.springframework.http.converter.HttpMessageNotWritableException;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.HttpMediaTypeNotAcceptableException;
import org.springframework.web.context.request.ServletWebRequest;
import org.springframework.web.method.ControllerAdviceBean;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.annotation.ExceptionHandlerMappingInfo;
import org.springframework.web.method.annotation.ExceptionHandlerMethodResolver;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.function.HandlerFunction;
import org.springframework.web.servlet.handler.HandlerExceptionResolverComposite;
import org.springframework.web.servlet.mvc.method.annotation.ExceptionHandlerExceptionResolver;
import org.springframework.web.servlet.mvc.method.annotation.ServletInvocableHandlerMethod;

/**
 * Turns a {@link RateLimitExceededException} into the filter's own response, ahead of any catch-all
 * {@code @ExceptionHandler}. A handler for that very type still wins, wherever it stands among the others.
 */
public final class RefusalResolver implements HandlerExceptionResolver, Ordered {

    private final WebLimits web;
    private final SingletonSupplier<Optional<OwnHandlers>> ownHandlers;

    public RefusalResolver(WebLimits web) {
        this.web = web;
        this.ownHandlers =
                SingletonSupplier.of(() -> web.context.getBeanProvider(HandlerExceptionResolverComposite.class).stream()
                        .flatMap(composite -> composite.getExceptionResolvers().stream())
                        .filter(ExceptionHandlerExceptionResolver.class::isInstance)
                        .map(resolver -> new OwnHandlers((ExceptionHandlerExceptionResolver) resolver))
                        .findFirst());
    }

    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception failure) {
        LimitedRequest limited = LimitedRequest.of(request);
        if (limited != null) {
            if (handler instanceof HandlerFunction<?>
                    && (failure instanceof HttpMediaTypeNotAcceptableException
                            || failure instanceof HttpMessageNotWritableException)) {
                // A functional endpoint sets its status, and then fails to write its body.
                limited.ending.answer.onReturn(response.getStatus());
            }
            limited.ending.onFailure(failure);
        }
        RateLimitExceededException refusal = Causes.refusalIn(failure);
        if (refusal == null || response.isCommitted()) {
            return null;
        }
        web.refusals.writeHead(request, response, refusal);
        ModelAndView handled = ownHandlers
                .obtain()
                .map(own -> own.resolveException(request, response, handler, refusal))
                .orElse(null);
        if (handled != null) {
            return handled;
        }
        try {
            web.refusals.writeBody(request, response, refusal);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return new ModelAndView();
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE + 1;
    }

    /** Calls exception handlers as the application's resolver does, but sees only those that name the refusal's type. */
    private static final class OwnHandlers extends ExceptionHandlerExceptionResolver {

        private static final ClassValue<ExceptionHandlerMethodResolver> OF_CONTROLLER = new ClassValue<>() {
            @Override
            protected ExceptionHandlerMethodResolver computeValue(Class<?> type) {
                return new ExceptionHandlerMethodResolver(type);
            }
        };

        private final Map<ControllerAdviceBean, ExceptionHandlerMethodResolver> advice;

        OwnHandlers(ExceptionHandlerExceptionResolver application) {
            this.advice = application.getExceptionHandlerAdviceCache();
            setArgumentResolvers(
                    requireNonNull(application.getArgumentResolvers()).getResolvers());
            setReturnValueHandlers(
                    requireNonNull(application.getReturnValueHandlers()).getHandlers());
        }

        @Override
        protected @Nullable ServletInvocableHandlerMethod getExceptionHandlerMethod(
                @Nullable HandlerMethod controller, Exception refusal, ServletWebRequest request) {
            Class<?> type = controller == null ? null : controller.getBeanType();
            Method method =
                    controller == null ? null : ownHandler(OF_CONTROLLER.get(controller.getBeanType()), refusal);
            if (controller != null && method != null) {
                return new ServletInvocableHandlerMethod(controller.getBean(), method);
            }
            for (Map.Entry<ControllerAdviceBean, ExceptionHandlerMethodResolver> entry : advice.entrySet()) {
                method = entry.getKey().isApplicableToBeanType(type) ? ownHandler(entry.getValue(), refusal) : null;
                if (method != null) {
                    return new ServletInvocableHandlerMethod(entry.getKey().resolveBean(), method);
                }
            }
            return null;
        }

        private static @Nullable Method ownHandler(ExceptionHandlerMethodResolver handlers, Exception refusal) {
            ExceptionHandlerMappingInfo nearest = handlers.resolveExceptionMapping(refusal, MediaType.ALL);
            return nearest != null && ExceptionHandlers.namesRefusal(nearest.getExceptionTypes())
                    ? nearest.getHandlerMethod()
                    : null;
        }
    }
}
