package io.github.ratelimit.internal.servlet;

import io.github.ratelimit.internal.adapter.HttpStatuses;
import io.github.ratelimit.internal.http.AppAnswer;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.http.HttpStatusCode;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.support.AsyncHandlerMethodReturnValueHandler;
import org.springframework.web.method.support.HandlerMethodReturnValueHandler;
import org.springframework.web.method.support.ModelAndViewContainer;
import org.springframework.web.servlet.AsyncHandlerInterceptor;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.servlet.function.HandlerFunction;

/** Tells each request what its Spring MVC handler did, before the response is shaped to what the caller asked for. */
public final class HandlerObserver
        implements WebMvcConfigurer, AsyncHandlerInterceptor, AsyncHandlerMethodReturnValueHandler {

    @Override
    public void addInterceptors(InterceptorRegistry registry) {
        registry.addInterceptor(this);
    }

    @Override
    public void addReturnValueHandlers(List<HandlerMethodReturnValueHandler> handlers) {
        handlers.add(0, this);
    }

    /**
     * Spring MVC asks this about each value that a handler or an exception handler returns. It is the one hook between
     * that return and content negotiation: a ResponseBodyAdvice runs only if negotiation succeeds.
     */
    @Override
    public boolean isAsyncReturnValue(@Nullable Object value, MethodParameter type) {
        if (RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes attributes
                && attributes.getRequest().getDispatcherType() != DispatcherType.INCLUDE) {
            LimitedRequest limited = LimitedRequest.of(attributes.getRequest());
            HttpServletResponse response = attributes.getResponse();
            if (limited != null && response != null) {
                limited.ending.answer.onReturn(statusOf(value, response));
            }
        }
        return false;
    }

    private static int statusOf(@Nullable Object value, HttpServletResponse response) {
        if (AppAnswer.isStillToCome(value)) {
            // Spring MVC can fail on the caller's Accept header before it has looked at the result.
            return HttpStatuses.UNKNOWN;
        }
        HttpStatusCode ofView = value instanceof ModelAndView view ? view.getStatus() : null;
        return ofView != null ? ofView.value() : AppAnswer.statusOf(value, response.getStatus());
    }

    @Override
    public boolean supportsReturnType(MethodParameter type) {
        return false;
    }

    @Override
    public void handleReturnValue(
            @Nullable Object value, MethodParameter type, ModelAndViewContainer container, NativeWebRequest request) {
        throw new IllegalStateException("This handler supports no return type");
    }

    @Override
    public void postHandle(
            HttpServletRequest request, HttpServletResponse response, Object handler, @Nullable ModelAndView view) {
        onHandled(request, handler);
    }

    @Override
    public void afterConcurrentHandlingStarted(
            HttpServletRequest request, HttpServletResponse response, Object handler) {
        onHandled(request, handler);
    }

    private static void onHandled(HttpServletRequest request, Object handler) {
        LimitedRequest limited = LimitedRequest.of(request);
        Class<?> type = handler instanceof HandlerMethod method ? method.getBeanType() : handler.getClass();
        // Spring's own handlers serve static files, OPTIONS and Actuator. They look at no credential.
        if (limited != null
                && (handler instanceof HandlerFunction<?> || !type.getName().startsWith("org.springframework."))) {
            limited.ending.onHandlerRan();
        }
    }
}
