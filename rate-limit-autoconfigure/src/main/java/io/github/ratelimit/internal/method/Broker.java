package io.github.ratelimit.internal.method;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.RateLimitExceededException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.context.Lifecycle;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;

/** What differs between the kinds of listener. It goes by names, as their libraries are optional. */
enum Broker {
    JMS("org.springframework.jms.", "config.JmsListenerEndpointRegistry"),
    KAFKA("org.springframework.kafka.", "config.KafkaListenerEndpointRegistry"),
    RABBIT("org.springframework.amqp.rabbit.", "listener.RabbitListenerEndpointRegistry");

    private static final String STOPPED =
            "The listener was stopped while it waited for a rate limit. Its message stays with the broker.";

    private final String rootPackage;

    /** The type of the beans that start and stop the listeners, or null if the application lacks the library. */
    private final @Nullable Class<?> registry;

    Broker(String rootPackage, String registry) {
        ClassLoader loader = Broker.class.getClassLoader();
        this.rootPackage = rootPackage;
        this.registry = ClassUtils.isPresent(rootPackage + registry, loader)
                ? ClassUtils.resolveClassName(rootPackage + registry, loader)
                : null;
    }

    static boolean anyIsPresent() {
        return Arrays.stream(values()).anyMatch(broker -> broker.registry != null);
    }

    static Broker of(Method listener) {
        return MergedAnnotations.from(listener, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY).stream()
                .flatMap(annotation -> Arrays.stream(values())
                        .filter(broker -> annotation.getType().getName().startsWith(broker.rootPackage)))
                .findFirst()
                .orElseThrow();
    }

    boolean isListening(ListableBeanFactory beans) {
        return registry != null
                && beans.getBeansOfType(registry, false, false).values().stream()
                        .anyMatch(each -> ((Lifecycle) each).isRunning());
    }

    /** Returns what to throw, so that the listener's container leaves its message with the broker. */
    Throwable giveBack() {
        return switch (this) {
            case JMS -> new RateLimitExceededException(STOPPED, Duration.ZERO, List.of());
            case KAFKA -> new ListenerStopped();
            case RABBIT ->
                (Throwable) BeanUtils.instantiateClass(
                        requireNonNull(ClassUtils.getConstructorIfAvailable(
                                ClassUtils.resolveClassName(
                                        "org.springframework.amqp.ImmediateRequeueAmqpException",
                                        Broker.class.getClassLoader()),
                                String.class)),
                        STOPPED);
        };
    }

    /** Kafka's containers hand any exception to an error handler, which may skip or dead-letter the record. An error passes them by. */
    private static final class ListenerStopped extends Error {

        private static final long serialVersionUID = 1L;

        ListenerStopped() {
            super(STOPPED, null, false, false);
        }
    }
}
