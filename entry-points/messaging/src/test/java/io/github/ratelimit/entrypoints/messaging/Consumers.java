package io.github.ratelimit.entrypoints.messaging;

import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.RateLimited;
import io.github.ratelimit.test.TestRateLimitClock;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import org.springframework.amqp.rabbit.annotation.Queue;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.kafka.annotation.KafkaHandler;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** An application with a listener for each case. Its containers give a message up at its first failure, so that no retry hides one. */
@Configuration(proxyBeanMethods = false)
@EnableAutoConfiguration
@Import({
    Consumers.OnJms.class,
    Consumers.OnKafka.class,
    Consumers.OnKafkaClass.class,
    Consumers.OnRabbit.class,
    Consumers.Unlimited.class,
    Consumers.Vendor.class
})
class Consumers {

    static final String[] TOPICS = {
        "kafka",
        "kafka-class",
        "kafka-batch",
        "kafka-mono",
        "kafka-nested",
        "kafka-future",
        "kafka-blocking",
        "kafka-slow",
        "kafka-stop",
        "kafka-mono-stop"
    };

    /** What each destination's listener has handled, across restarts. */
    private static final Map<String, List<String>> HANDLED = new ConcurrentHashMap<>();

    static final Semaphore LET_GO = new Semaphore(0);

    static List<String> handled(String destination) {
        return HANDLED.computeIfAbsent(destination, first -> new CopyOnWriteArrayList<>());
    }

    @Bean
    MeterRegistry meters() {
        return new SimpleMeterRegistry();
    }

    @Bean
    TestRateLimitClock clock() {
        return new TestRateLimitClock();
    }

    @Bean
    DefaultErrorHandler kafkaErrors() {
        return new DefaultErrorHandler(new FixedBackOff(0, 0));
    }

    static class OnJms {

        @JmsListener(destination = "jms")
        @RateLimited(policy = "jms", value = "5/second")
        void paced(String message) {
            handled("jms").add(message);
        }

        @JmsListener(destination = "jms-alone", concurrency = "3-3")
        @RateLimited(policy = "alone", concurrency = 1)
        void alone(String message) throws InterruptedException {
            handled("jms-alone").add(message);
            LET_GO.acquire();
        }

        @JmsListener(destination = "jms-dropped")
        @RateLimited(policy = "dropped", concurrency = 1)
        Mono<Void> lazyAndAlone(String message) {
            return Mono.empty();
        }

        @JmsListener(destination = "jms-quota")
        @RateLimited(policy = "quota", key = "#message.length()")
        void underQuota(String message) {
            handled("jms-quota").add(message);
        }

        @JmsListener(destination = "jms-stop")
        @RateLimited("1/hour")
        void stopped(String message) {
            handled("jms-stop").add(message);
        }
    }

    static class OnKafka {

        @KafkaListener(id = "kafka", topics = "kafka")
        @RateLimited(policy = "kafka", value = "5/second")
        void paced(String message) {
            handled("kafka").add(message);
        }

        @KafkaListener(id = "kafka-mono", topics = "kafka-mono")
        @RateLimited(policy = "kafka-mono", value = "5/second")
        Mono<Void> lazy(String message) {
            return Mono.fromRunnable(() -> handled("kafka-mono").add(message));
        }

        @KafkaListener(id = "kafka-batch", topics = "kafka-batch", batch = "true")
        @RateLimited(value = "5/second", cost = "#messages.size()")
        void batch(List<String> messages) {
            handled("kafka-batch").addAll(messages);
        }

        @KafkaListener(
                id = "kafka-slow",
                topics = "kafka-slow",
                properties = {"max.poll.interval.ms=1500", "heartbeat.interval.ms=100"})
        @RateLimited("1/hour")
        void slow(String message) {
            handled("kafka-slow").add(message);
        }

        @KafkaListener(id = "kafka-stop", topics = "kafka-stop", properties = "max.poll.records=10")
        @RateLimited("1/hour")
        void stopped(String message) {
            handled("kafka-stop").add(message);
        }

        @KafkaListener(id = "kafka-mono-stop", topics = "kafka-mono-stop")
        @RateLimited("1/hour")
        Mono<Void> lazyAndStopped(String message) {
            return Mono.fromRunnable(() -> handled("kafka-mono-stop").add(message));
        }
    }

    @KafkaListener(id = "kafka-class", topics = "kafka-class")
    @RateLimited(policy = "kafka-class", value = "5/second")
    static class OnKafkaClass {

        @KafkaHandler
        void paced(String message) {
            handled("kafka-class").add(message);
        }
    }

    static class OnRabbit {

        @RabbitListener(queuesToDeclare = @Queue(name = "rabbit", durable = "false"))
        @RateLimited(policy = "rabbit", value = "5/second")
        void paced(String message) {
            handled("rabbit").add(message);
        }

        @RabbitListener(queuesToDeclare = @Queue(name = "rabbit-stop", durable = "false"))
        @RateLimited("1/hour")
        void stopped(String message) {
            handled("rabbit-stop").add(message);
        }
    }

    static class Vendor {

        @RateLimited("2/second")
        void send(String item) {
            handled("vendor").add(item);
        }

        @RateLimited("1/hour")
        void alert() {}

        @RateLimited("1/hour")
        void confirm(String item) {
            handled("jms-sends").add(item);
        }

        @RateLimited("1/second")
        void book(String item) {
            handled("kafka-future").add(item);
        }

        @RateLimited("1/hour")
        Mono<Void> slowly(String destination, String item) {
            return Mono.fromRunnable(() -> handled(destination).add(item));
        }

        @RateLimited(value = "1/hour", key = "#destination")
        Mono<Void> untilStopped(String destination, String item) {
            return Mono.fromRunnable(() -> handled(destination).add(item));
        }

        @RateLimited("1/second")
        Mono<Void> sendLater(String item) {
            return Mono.fromRunnable(() -> handled("kafka-nested").add(item));
        }
    }

    /** Has no limit of its own. */
    static class Unlimited {

        private final Vendor vendor;
        private final JmsTemplate jms;

        Unlimited(Vendor vendor, JmsTemplate jms) {
            this.jms = jms;
            this.vendor = vendor;
        }

        @KafkaListener(id = "kafka-nested", topics = "kafka-nested", properties = "max.poll.records=1")
        Mono<Void> sendLater(String message) {
            return Mono.just(message).publishOn(Schedulers.parallel()).flatMap(vendor::sendLater);
        }

        @KafkaListener(id = "kafka-future", topics = "kafka-future")
        CompletableFuture<Void> bookLater(String message) {
            return CompletableFuture.runAsync(() -> vendor.book(message));
        }

        @KafkaListener(
                id = "kafka-blocking",
                topics = "kafka-blocking",
                properties = {"max.poll.interval.ms=1500", "heartbeat.interval.ms=100"})
        void blockOnMono(String message) {
            vendor.slowly("kafka-blocking", message).block();
        }

        @JmsListener(destination = "jms-blocking-stop")
        void blockUntilStopped(String message) {
            vendor.untilStopped("jms-blocking-stop", message).block();
        }

        @JmsListener(destination = "jms-elsewhere-stop")
        void blockOnAnotherThreadUntilStopped(String message) {
            vendor.untilStopped("jms-elsewhere-stop", message)
                    .subscribeOn(Schedulers.parallel())
                    .block();
        }

        @JmsListener(destination = "jms-sends")
        void sendAndThenCall(String message) {
            jms.convertAndSend("jms-sent", message);
            vendor.confirm(message);
        }

        @JmsListener(destination = "jms-sent")
        void onSent(String message) {
            handled("jms-sent").add(message);
        }

        @JmsListener(destination = "jms-nested")
        void sendEach(String message) {
            handled("jms-nested runs").add(message);
            try {
                vendor.alert();
            } catch (RateLimitExceededException refusal) {
                handled("alerts skipped").add(message);
            }
            List.of("a", "b", "c").forEach(part -> vendor.send(message + part));
            handled("jms-nested").add(message);
        }
    }
}
