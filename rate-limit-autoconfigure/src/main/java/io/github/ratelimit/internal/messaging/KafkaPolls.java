package io.github.ratelimit.internal.messaging;

import io.github.ratelimit.internal.method.ConsumerThread;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.springframework.kafka.listener.BatchInterceptor;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.listener.RecordInterceptor;

/**
 * Keeps a Kafka consumer in its group while its listener waits. Kafka drops a consumer that does not poll within {@code
 * max.poll.interval.ms}, and gives its records to another. So once half of that has passed, the waiting thread polls for no records.
 */
final class KafkaPolls implements RecordInterceptor<Object, Object>, BatchInterceptor<Object, Object> {

    private static final System.Logger LOG = System.getLogger(KafkaPolls.class.getName());

    private final MessageListenerContainer container;
    private final long quietNanos;

    KafkaPolls(MessageListenerContainer container, Duration maxPollInterval) {
        this.container = container;
        this.quietNanos = maxPollInterval.toNanos() / 2;
    }

    /** Called before each of the container's own polls. */
    @Override
    public void setupThreadState(Consumer<?, ?> consumer) {
        ConsumerThread.CURRENT.set(new Poll(consumer));
    }

    @Override
    public void clearThreadState(Consumer<?, ?> consumer) {
        ConsumerThread.CURRENT.remove();
    }

    @Override
    public ConsumerRecord<Object, Object> intercept(
            ConsumerRecord<Object, Object> record, Consumer<Object, Object> consumer) {
        return record;
    }

    @Override
    public ConsumerRecords<Object, Object> intercept(
            ConsumerRecords<Object, Object> records, Consumer<Object, Object> consumer) {
        return records;
    }

    /** The time from one of the container's polls until its records are handled. */
    private final class Poll implements ConsumerThread {

        private final Consumer<?, ?> consumer;
        private final long startNanos = System.nanoTime();

        /** Where the container's next poll must go on. A rebalance would set that back to the records that are in hand. */
        private final Map<TopicPartition, Long> next = new HashMap<>();

        Poll(Consumer<?, ?> consumer) {
            this.consumer = consumer;
        }

        @Override
        public boolean isStopping() {
            return !container.isRunning();
        }

        @Override
        public void keepAlive() {
            if (System.nanoTime() - startNanos < quietNanos) {
                return;
            }
            try {
                pollForNothing();
            } catch (KafkaException e) {
                // It must not pass for a failure of the listener. The container's next poll meets it again if it lasts.
                LOG.log(System.Logger.Level.DEBUG, "A poll failed while a listener waited for a rate limit.", e);
            }
        }

        private void pollForNothing() {
            Set<TopicPartition> fetching = new HashSet<>(consumer.assignment());
            fetching.forEach(partition -> next.computeIfAbsent(partition, consumer::position));
            fetching.removeAll(consumer.paused());
            consumer.pause(fetching);
            try {
                // Partitions that are assigned during the poll are not paused yet.
                for (ConsumerRecord<?, ?> record : consumer.poll(Duration.ZERO)) {
                    next.putIfAbsent(new TopicPartition(record.topic(), record.partition()), record.offset());
                }
            } finally {
                Set<TopicPartition> assigned = consumer.assignment();
                fetching.retainAll(assigned);
                consumer.resume(fetching);
                next.forEach((partition, offset) -> {
                    if (assigned.contains(partition) && consumer.position(partition) != offset) {
                        consumer.seek(partition, offset);
                    }
                });
            }
        }
    }
}
