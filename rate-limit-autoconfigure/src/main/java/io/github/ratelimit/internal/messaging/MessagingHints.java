package io.github.ratelimit.internal.messaging;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;

/** Registers native image hints for what STOMP and the listeners reach by name. */
final class MessagingHints implements RuntimeHintsRegistrar {

    private static final Map<String, List<String>> FIELDS = Map.of(
            "org.springframework.jms.config.JmsListenerEndpointRegistry",
            List.of(),
            "org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry",
            List.of(),
            "org.springframework.kafka.config.KafkaListenerEndpointRegistry",
            List.of(),
            "org.springframework.kafka.listener.AbstractMessageListenerContainer",
            List.of("batchInterceptor", "consumerFactory", "recordInterceptor"),
            "org.springframework.kafka.listener.adapter.HandlerAdapter",
            List.of("invokerHandlerMethod"),
            "org.springframework.kafka.listener.adapter.MessagingMessageListenerAdapter",
            List.of("handlerMethod"),
            "org.springframework.messaging.handler.invocation.AbstractMethodMessageHandler",
            List.of("exceptionHandlerAdviceCache", "exceptionHandlerCache"));

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        ReflectionHints reflection = hints.reflection();
        FIELDS.forEach((type, fields) ->
                reflection.registerTypeIfPresent(loader, type, hint -> fields.forEach(hint::withField)));
        reflection.registerTypeIfPresent(
                loader,
                "org.springframework.amqp.ImmediateRequeueAmqpException",
                MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS);
        reflection.registerTypeIfPresent(
                loader, MessagingHints.class.getPackageName() + ".StompRefusals", MemberCategory.INVOKE_PUBLIC_METHODS);
    }
}
