package io.github.ratelimit.internal.messaging;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.internal.adapter.Causes;
import io.github.ratelimit.internal.adapter.ExceptionHandlers;
import io.github.ratelimit.internal.adapter.PrivateFields;
import io.github.ratelimit.internal.adapter.RefusalTerms;
import io.github.ratelimit.internal.policy.Micros;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.messaging.Message;
import org.springframework.messaging.handler.HandlerMethod;
import org.springframework.messaging.handler.MessagingAdviceBean;
import org.springframework.messaging.handler.annotation.MessageExceptionHandler;
import org.springframework.messaging.handler.annotation.support.AnnotationExceptionHandlerMethodResolver;
import org.springframework.messaging.handler.invocation.AbstractExceptionHandlerMethodResolver;
import org.springframework.messaging.simp.SimpMessageHeaderAccessor;
import org.springframework.messaging.simp.SimpMessagingTemplate;
import org.springframework.messaging.simp.annotation.support.SimpAnnotationMethodMessageHandler;
import org.springframework.messaging.support.MessageBuilder;
import org.springframework.util.ClassUtils;
import org.springframework.util.MimeType;
import org.springframework.util.MimeTypeUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Tells a STOMP session of a refusal, on its {@code /queue/errors}. Spring asks a controller's own exception handlers before any advice,
 * and has no public way to go ahead of them. So this makes each of them pass a refusal by, unless it was written for that very type.
 */
final class StompRefusals implements MessagingAdviceBean {

    private static final String DESTINATION = "/queue/errors";

    private static final ExceptionHandlers HANDLERS = new ExceptionHandlers(MessageExceptionHandler.class.getName());

    private static final Method REFUSE =
            ClassUtils.getMethod(StompRefusals.class, "refuse", Exception.class, Message.class);

    private final Supplier<SimpMessagingTemplate> template;

    StompRefusals(Supplier<SimpMessagingTemplate> template) {
        this.template = SingletonSupplier.of(template);
    }

    void addTo(SimpAnnotationMethodMessageHandler controllers) {
        Map<Class<?>, AbstractExceptionHandlerMethodResolver> ofControllers =
                PrivateFields.get(controllers, "exceptionHandlerCache");
        for (HandlerMethod handler : controllers.getHandlerMethods().values()) {
            ofControllers.computeIfAbsent(
                    handler.getBeanType(),
                    type -> passingRefusalsBy(new AnnotationExceptionHandlerMethodResolver(type)));
        }
        Map<MessagingAdviceBean, AbstractExceptionHandlerMethodResolver> ofAdvice =
                PrivateFields.get(controllers, "exceptionHandlerAdviceCache");
        ofAdvice.replaceAll((advice, resolver) -> passingRefusalsBy(resolver));
        ofAdvice.put(this, resolver(failure -> Causes.refusalIn(failure) == null ? null : REFUSE));
    }

    private static AbstractExceptionHandlerMethodResolver passingRefusalsBy(
            AbstractExceptionHandlerMethodResolver own) {
        return resolver(failure -> {
            RateLimitExceededException refusal = Causes.refusalIn(failure);
            if (refusal == null) {
                return own.resolveMethod(failure);
            }
            Method handler = own.resolveMethodByExceptionType(refusal.getClass());
            // Spring can pass a handler only the exception itself, or its direct cause.
            boolean canBePassed = failure instanceof RateLimitExceededException
                    || failure.getCause() instanceof RateLimitExceededException;
            return canBePassed && handler != null && HANDLERS.namesRefusal(handler) ? handler : null;
        });
    }

    private static AbstractExceptionHandlerMethodResolver resolver(Function<Throwable, @Nullable Method> choice) {
        return new AbstractExceptionHandlerMethodResolver(Map.of()) {
            @Override
            public @Nullable Method resolveMethod(Throwable failure) {
                return choice.apply(failure);
            }
        };
    }

    /** Spring calls this as an exception handler. The text suits any client, and the headers are for its code. */
    public void refuse(Exception failure, Message<?> message) {
        RateLimitExceededException refusal = requireNonNull(Causes.refusalIn(failure));
        String session = requireNonNull(SimpMessageHeaderAccessor.getSessionId(message.getHeaders()));
        SimpMessageHeaderAccessor headers = SimpMessageHeaderAccessor.create();
        headers.setSessionId(session);
        headers.setNativeHeader("code", RefusalTerms.code(refusal).name());
        headers.setNativeHeader("refused-destination", SimpMessageHeaderAccessor.getDestination(message.getHeaders()));
        RefusalTerms.retryAfter(refusal, Micros.SECOND)
                .ifPresent(seconds -> headers.setNativeHeader("retry-after", Long.toString(seconds)));
        headers.setContentType(new MimeType(MimeTypeUtils.TEXT_PLAIN, StandardCharsets.UTF_8));
        headers.setLeaveMutable(true);
        // A session's id in place of a user's name reaches that session alone, whether or not it has a user.
        // The application's converters are left out, as they may know only JSON.
        template.get()
                .send(
                        template.get().getUserDestinationPrefix() + session + DESTINATION,
                        MessageBuilder.createMessage(
                                String.valueOf(refusal.getMessage()).getBytes(StandardCharsets.UTF_8),
                                headers.getMessageHeaders()));
    }

    @Override
    public Class<?> getBeanType() {
        return StompRefusals.class;
    }

    @Override
    public Object resolveBean() {
        return this;
    }

    @Override
    public boolean isApplicableToBeanType(Class<?> beanType) {
        return true;
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }
}
