package io.github.ratelimit.internal.messaging;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.internal.adapter.PrivateFields;
import io.github.ratelimit.internal.method.MethodLimits;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.SmartLifecycle;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.BatchInterceptor;
import org.springframework.kafka.listener.BatchMessageListener;
import org.springframework.kafka.listener.CompositeBatchInterceptor;
import org.springframework.kafka.listener.CompositeRecordInterceptor;
import org.springframework.kafka.listener.DelegatingMessageListener;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.listener.RecordInterceptor;
import org.springframework.kafka.listener.adapter.HandlerAdapter;
import org.springframework.kafka.listener.adapter.MessagingMessageListenerAdapter;
import org.springframework.messaging.handler.HandlerMethod;

/**
 * Prepares the containers of Kafka listeners that may wait, before they start. Spring Kafka has no public way from a container to its
 * listener's method or its consumer's settings, so this reads fields.
 */
final class KafkaContainers implements SmartLifecycle {

    private final ObjectProvider<KafkaListenerEndpointRegistry> registries;
    private final MethodLimits methods;
    private final Set<MessageListenerContainer> prepared = ConcurrentHashMap.newKeySet();
    private volatile boolean running;

    KafkaContainers(ObjectProvider<KafkaListenerEndpointRegistry> registries, MethodLimits methods) {
        this.registries = registries;
        this.methods = methods;
    }

    @Override
    @SuppressWarnings("unchecked")
    public void start() {
        registries.forEach(registry -> {
            for (MessageListenerContainer each : registry.getListenerContainers()) {
                if (each instanceof AbstractMessageListenerContainer<?, ?> container && prepared.add(each)) {
                    prepare((AbstractMessageListenerContainer<Object, Object>) container);
                }
            }
        });
        running = true;
    }

    @SuppressWarnings("unchecked")
    private void prepare(AbstractMessageListenerContainer<Object, Object> container) {
        Object listener = container.getContainerProperties().getMessageListener();
        while (listener instanceof DelegatingMessageListener<?> wrapper) {
            listener = wrapper.getDelegate();
        }
        if (!(listener instanceof MessagingMessageListenerAdapter<?, ?>)
                || !(PrivateFields.find(listener, "handlerMethod") instanceof HandlerAdapter handler)
                || !AopUtils.isAopProxy(handler.getBean())) {
            return;
        }
        Object interval = setting(container, ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG);
        KafkaPolls polls = new KafkaPolls(
                container,
                Duration.ofMillis(
                        interval == null
                                ? defaultOf(ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG)
                                : Long.parseLong(interval.toString().strip())));
        if (listener instanceof BatchMessageListener<?, ?>) {
            container.setBatchInterceptor(
                    PrivateFields.find(container, "batchInterceptor") instanceof BatchInterceptor<?, ?> own
                            ? new CompositeBatchInterceptor<>(polls, (BatchInterceptor<Object, Object>) own)
                            : polls);
        } else {
            container.setRecordInterceptor(
                    PrivateFields.find(container, "recordInterceptor") instanceof RecordInterceptor<?, ?> own
                            ? new CompositeRecordInterceptor<>(polls, (RecordInterceptor<Object, Object>) own)
                            : polls);
            boundPolls(container, handler);
        }
    }

    /**
     * Lets a poll bring no more records than the limits pass in a second. A group cannot rebalance until each consumer has handled its
     * poll, and what it has in hand when it loses a partition is handled twice.
     */
    private void boundPolls(AbstractMessageListenerContainer<?, ?> container, HandlerAdapter handler) {
        // A listener on a class has no one method.
        Method only = PrivateFields.find(handler, "invokerHandlerMethod") instanceof HandlerMethod one
                ? one.getMethod()
                : null;
        double perSecond = methods.callsPerSecondOfListeners(AopUtils.getTargetClass(handler.getBean()), only);
        if (perSecond < defaultOf(ConsumerConfig.MAX_POLL_RECORDS_CONFIG)
                && setting(container, ConsumerConfig.MAX_POLL_RECORDS_CONFIG) == null) {
            // The factory may have given the same properties to other containers.
            Properties own = (Properties) container
                    .getContainerProperties()
                    .getKafkaConsumerProperties()
                    .clone();
            own.setProperty(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, Integer.toString(Math.max(1, (int) perSecond)));
            container.getContainerProperties().setKafkaConsumerProperties(own);
        }
    }

    private static @Nullable Object setting(AbstractMessageListenerContainer<?, ?> container, String name) {
        Properties own = container.getContainerProperties().getKafkaConsumerProperties();
        Object value = own.containsKey(name) ? own.get(name) : own.getProperty(name);
        return value == null
                        && PrivateFields.find(container, "consumerFactory") instanceof ConsumerFactory<?, ?> factory
                ? factory.getConfigurationProperties().get(name)
                : value;
    }

    private static int defaultOf(String setting) {
        return (Integer)
                requireNonNull(ConsumerConfig.configDef().defaultValues().get(setting));
    }

    @Override
    public void stop() {
        running = false;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public int getPhase() {
        return Integer.MIN_VALUE;
    }
}
