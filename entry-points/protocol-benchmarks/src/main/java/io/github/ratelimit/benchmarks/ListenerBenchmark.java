package io.github.ratelimit.benchmarks;

import io.github.ratelimit.RateLimited;
import io.github.ratelimit.testing.database.KafkaBroker;
import java.util.Locale;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;

/** Listeners on embedded brokers. A batch is timed from its first message's sending until its last has been handled. */
final class ListenerBenchmark {
    private static final String PLAIN = "plain";
    private static final String LIMITED = "rated";
    private static final Semaphore HANDLED = new Semaphore(0);

    static class PlainJms {
        @JmsListener(destination = PLAIN)
        void handle(String message) {
            onMessage(message);
        }
    }

    static class LimitedJms {
        @JmsListener(destination = LIMITED)
        @RateLimited(Apps.PLENTY_A_MINUTE)
        void handle(String message) {
            onMessage(message);
        }
    }

    static class PlainKafka {
        @KafkaListener(id = PLAIN, topics = PLAIN)
        void handle(String message) {
            onMessage(message);
        }
    }

    static class LimitedKafka {
        @KafkaListener(id = LIMITED, topics = LIMITED)
        @RateLimited(Apps.PLENTY_A_MINUTE)
        void handle(String message) {
            onMessage(message);
        }
    }

    private ListenerBenchmark() {}

    static void printJms() throws Exception {
        try (ConfigurableApplicationContext app = Protocols.app(
                        WebApplicationType.NONE, PlainJms.class, LimitedJms.class)
                .properties("spring.artemis.mode=embedded", "spring.artemis.embedded.enabled=true")
                .run()) {
            JmsTemplate jms = app.getBean(JmsTemplate.class);
            print(app, "JMS", 200, queue -> jms.convertAndSend(queue, "ok"));
        }
    }

    @SuppressWarnings({"unchecked", "FutureReturnValueIgnored"}) // Each batch waits for its messages to be handled.
    static void printKafka() throws Exception {
        try (KafkaBroker broker = new KafkaBroker();
                ConfigurableApplicationContext app = Protocols.app(
                                WebApplicationType.NONE, PlainKafka.class, LimitedKafka.class)
                        .properties(
                                "spring.kafka.bootstrap-servers=" + broker.address,
                                "spring.kafka.consumer.auto-offset-reset=earliest",
                                // Otherwise the end of each batch would wait for more.
                                "spring.kafka.producer.properties.linger.ms=0")
                        .run()) {
            KafkaTemplate<String, String> kafka = app.getBean(KafkaTemplate.class);
            print(app, "Kafka", 5_000, topic -> kafka.send(topic, "ok"));
        }
    }

    private static void print(ConfigurableApplicationContext app, String broker, int batch, Consumer<String> sendTo)
            throws Exception {
        Twins.Times times =
                Twins.time(app, batch, 1, () -> deliver(batch, sendTo, PLAIN), () -> deliver(batch, sendTo, LIMITED));
        times.print(String.format(
                Locale.ROOT,
                "%s listener (%,.0f and %,.0f messages a second)",
                broker,
                1e6 / Main.quartile(times.without(), 2),
                1e6 / Main.quartile(times.with(), 2)));
    }

    private static void deliver(int batch, Consumer<String> sendTo, String destination) throws InterruptedException {
        for (int message = 0; message < batch; message++) {
            sendTo.accept(destination);
        }
        Twins.expect(true, HANDLED.tryAcquire(batch, 30, TimeUnit.SECONDS));
    }

    private static void onMessage(String message) {
        Twins.expect("ok", message);
        HANDLED.release();
    }
}
