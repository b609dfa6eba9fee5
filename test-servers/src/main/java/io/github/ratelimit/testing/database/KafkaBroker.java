package io.github.ratelimit.testing.database;

import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Map;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;

/** One Kafka node in this JVM, on loopback. That of Spring's tests would listen on every address. */
public final class KafkaBroker implements AutoCloseable {
    public final String address = freeAddress();

    private final ServerProcess files = new ServerProcess("kafka", "KILL");
    private final KafkaRaftServer server;

    public KafkaBroker() throws Exception {
        Path directory = files.directory;
        new Formatter()
                .setPrintStream(new PrintStream(OutputStream.nullOutputStream()))
                .setClusterId(Uuid.randomUuid().toString())
                .setNodeId(1)
                .setControllerListenerName("CONTROLLER")
                .setMetadataLogDirectory(directory.toString())
                .addDirectory(directory.toString())
                .run();
        String controller = freeAddress();
        Map<String, String> settings = Map.of(
                "process.roles", "broker,controller",
                "node.id", "1",
                "listeners", "PLAINTEXT://" + address + ",CONTROLLER://" + controller,
                "controller.listener.names", "CONTROLLER",
                "controller.quorum.voters", "1@" + controller,
                "log.dirs", directory.toString(),
                "group.initial.rebalance.delay.ms", "0",
                "offsets.topic.num.partitions", "1",
                "offsets.topic.replication.factor", "1");
        server = new KafkaRaftServer(new KafkaConfig(settings), Time.SYSTEM);
        server.startup();
    }

    private static String freeAddress() {
        return DatabaseServer.HOST + ":" + ServerProcess.freePort();
    }

    @Override
    public void close() {
        server.shutdown();
        server.awaitShutdown();
        files.close();
    }
}
