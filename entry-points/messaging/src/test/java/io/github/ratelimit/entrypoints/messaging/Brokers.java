package io.github.ratelimit.entrypoints.messaging;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.qpid.server.SystemLauncher;
import org.springframework.kafka.test.EmbeddedKafkaBroker;
import org.springframework.kafka.test.EmbeddedKafkaKraftBroker;

/** Artemis, Kafka and Qpid, which speaks RabbitMQ's protocol. They outlast the applications that use them. */
final class Brokers {

    private final EmbeddedActiveMQ artemis = new EmbeddedActiveMQ();
    private final SystemLauncher qpid = new SystemLauncher();
    private final EmbeddedKafkaBroker kafka;
    private final int amqpPort;

    Brokers(Path directory, String... topics) throws Exception {
        kafka = new EmbeddedKafkaKraftBroker(1, 1, topics)
                .brokerProperties(Map.of("group.initial.rebalance.delay.ms", "0", "offsets.topic.num.partitions", "1"));
        CompletableFuture<Void> kafkaStarted = CompletableFuture.runAsync(kafka::afterPropertiesSet);
        ConfigurationImpl jms = new ConfigurationImpl();
        jms.setBrokerInstance(directory.toFile());
        jms.setPersistenceEnabled(false).setSecurityEnabled(false).addAcceptorConfiguration("in-vm", "vm://0");
        artemis.setConfiguration(jms).start();
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            amqpPort = free.getLocalPort();
        }
        qpid.startup(Map.of(
                "type",
                "Memory",
                "initialConfigurationLocation",
                Brokers.class.getResource("/qpid.json").toExternalForm(),
                "startupLoggedToSystemOut",
                false,
                "context",
                Map.of("qpid.amqp_port", Integer.toString(amqpPort), "qpid.work_dir", directory.toString())));
        kafkaStarted.get();
    }

    String[] properties() {
        return new String[] {
            "spring.artemis.mode=native",
            "spring.artemis.embedded.enabled=false",
            "spring.artemis.broker-url=vm://0",
            "spring.kafka.bootstrap-servers=" + kafka.getBrokersAsString(),
            "spring.kafka.consumer.auto-offset-reset=earliest",
            "spring.rabbitmq.host=127.0.0.1",
            "spring.rabbitmq.port=" + amqpPort
        };
    }

    void stop() throws Exception {
        artemis.stop();
        qpid.shutdown();
        kafka.destroy();
    }
}
