package io.github.ratelimit.entrypoints.messaging;

import io.github.ratelimit.testing.database.KafkaBroker;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.qpid.server.SystemLauncher;

/** Artemis, Kafka and Qpid, which speaks RabbitMQ's protocol. They outlast the applications that use them. */
final class Brokers {

    private final EmbeddedActiveMQ artemis = new EmbeddedActiveMQ();
    private final SystemLauncher qpid = new SystemLauncher();
    private final KafkaBroker kafka = new KafkaBroker();
    private final int amqpPort;

    Brokers(Path directory, String... topics) throws Exception {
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
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", kafka.address))) {
            admin.createTopics(Stream.of(topics)
                            .map(topic -> new NewTopic(topic, 1, (short) 1))
                            .toList())
                    .all()
                    .get();
        }
    }

    String[] properties() {
        return new String[] {
            "spring.artemis.mode=native",
            "spring.artemis.embedded.enabled=false",
            "spring.artemis.broker-url=vm://0",
            "spring.kafka.bootstrap-servers=" + kafka.address,
            "spring.kafka.consumer.auto-offset-reset=earliest",
            "spring.rabbitmq.host=127.0.0.1",
            "spring.rabbitmq.port=" + amqpPort
        };
    }

    void stop() throws Exception {
        artemis.stop();
        qpid.shutdown();
        kafka.close();
    }
}
