package io.github.ratelimit.entrypoints.messaging;

import static io.github.ratelimit.entrypoints.messaging.Consumers.handled;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.test.TestRateLimitClock;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.KafkaAdmin;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.MessageListenerContainer;
import reactor.core.publisher.Mono;

/** The application is restarted last. The tests before it share it. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ListenerTest {

    private static Brokers brokers;
    private static ConfigurableApplicationContext app;

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        brokers = new Brokers(directory, Consumers.TOPICS);
        startApp();
    }

    private static void startApp() {
        app = new SpringApplicationBuilder(Consumers.class)
                .web(WebApplicationType.NONE)
                .properties(brokers.properties())
                .properties(
                        "spring.rabbitmq.listener.simple.default-requeue-rejected=false",
                        "rate-limit.local.quota-file=none",
                        "rate-limit.policies.quota.quota=2/day",
                        "rate-limit.policies.quota.ban.after=1/hour",
                        "rate-limit.policies.quota.ban.duration=30d")
                .run();
    }

    @AfterAll
    static void stop() throws Exception {
        app.close();
        brokers.stop();
    }

    @SuppressWarnings({"unchecked", "FutureReturnValueIgnored"}) // Each test waits for its messages to be handled.
    private static List<String> send(String destination, int count) {
        List<String> messages =
                IntStream.range(0, count).mapToObj(Integer::toString).toList();
        for (String message : messages) {
            switch (destination.split("-", 2)[0]) {
                case "jms" -> app.getBean(JmsTemplate.class).convertAndSend(destination, message);
                case "kafka" -> app.getBean(KafkaTemplate.class).send(destination, message);
                default -> app.getBean(RabbitTemplate.class).convertAndSend(destination, message);
            }
        }
        return messages;
    }

    private static void eventually(ThrowingRunnable assertion) {
        await().atMost(Duration.ofSeconds(40))
                .pollInterval(Duration.ofMillis(5))
                .untilAsserted(assertion);
    }

    private static void awaitWaiting(int listeners) {
        eventually(() ->
                assertThat(meters().get("ratelimit.waiting").gauge().value()).isEqualTo(listeners));
    }

    /** Returns how far the clock was moved before all of the messages were handled. */
    private static Duration moveClockUntilHandled(String destination, List<String> messages, Duration step) {
        TestRateLimitClock clock = app.getBean(TestRateLimitClock.class);
        Instant start = clock.instant();
        eventually(() -> {
            if (meters().get("ratelimit.waiting").gauge().value() > 0) {
                clock.advance(step);
            }
            assertThat(handled(destination)).hasSameSizeAs(messages);
        });
        assertThat(handled(destination)).isEqualTo(messages);
        return Duration.between(start, clock.instant());
    }

    private static MeterRegistry meters() {
        return app.getBean(MeterRegistry.class);
    }

    private static double counted(String policy, String outcome) {
        return meters().find("ratelimit.requests").tags("policy", policy, "outcome", outcome).meters().stream()
                .mapToDouble(meter -> meter.measure().iterator().next().getValue())
                .sum();
    }

    @ParameterizedTest
    @ValueSource(strings = {"jms", "kafka", "kafka-class", "kafka-mono", "rabbit"})
    void allThirtyMessagesAreHandledAtFiveASecond(String destination) {
        List<String> messages = send(destination, 30);
        awaitWaiting(1);
        assertThat(handled(destination)).hasSize(5);

        Duration took = moveClockUntilHandled(destination, messages, Duration.ofSeconds(1));

        assertThat(took).isGreaterThanOrEqualTo(Duration.ofSeconds(5));
        assertThat(counted(destination, "refused")).isZero();
        assertThat(counted(destination, "delayed")).isPositive();
        assertThat(counted(destination, "allowed") + counted(destination, "delayed"))
                .isEqualTo(30);
    }

    @Test
    void aBatchThatCostsMoreThanTheLimitIsPaidInInstalments() {
        MessageListenerContainer container = kafkaContainer("kafka-batch");
        container.stop();
        List<String> messages = send("kafka-batch", 23);
        app.getBean(KafkaTemplate.class).flush();
        container.start();

        assertThat(moveClockUntilHandled("kafka-batch", messages, Duration.ofSeconds(1)))
                .isGreaterThanOrEqualTo(Duration.ofSeconds(4));
    }

    @Test
    void consumersWaitForAPlace() {
        List<String> messages = send("jms-alone", 3);
        awaitWaiting(2);
        assertThat(handled("jms-alone")).hasSize(1);

        Consumers.LET_GO.release(3);

        eventually(() -> assertThat(handled("jms-alone")).containsExactlyInAnyOrderElementsOf(messages));
    }

    @Test
    void aListenerOutwaitsABlockAndAQuotaAndEarnsNoBan() {
        RateLimiter limiter = app.getBean(RateLimiter.class);
        limiter.block("quota", "1", Duration.ofDays(365));
        List<String> messages = send("jms-quota", 5);
        awaitWaiting(1);
        assertThat(handled("jms-quota")).isEmpty();
        limiter.reset("quota", "1");

        assertThat(moveClockUntilHandled("jms-quota", messages, Duration.ofHours(6)))
                .isGreaterThanOrEqualTo(Duration.ofDays(1));
        assertThat(counted("quota", "refused")).isZero();
    }

    @Test
    void aRefusalFurtherDownMakesTheListenerWaitUnlessItCatchesThat() {
        List<String> messages = send("jms-nested", 4);

        moveClockUntilHandled("jms-nested", messages, Duration.ofSeconds(1));

        assertThat(handled("jms-nested runs")).containsExactly("0", "0", "1", "2", "3");
        assertThat(handled("vendor")).endsWith("0c", "1a", "1b", "1c", "2a", "2b", "2c", "3a", "3b", "3c");
        assertThat(handled("alerts skipped")).containsExactly("0", "1", "2", "3");
    }

    @Test
    void aRefusalFurtherDownInAMonoMakesItsListenerWait() {
        moveClockUntilHandled("kafka-nested", send("kafka-nested", 4), Duration.ofSeconds(1));
    }

    @Test
    void aRerunRollsNothingBackAndHappensForOneMessageOnly() {
        moveClockUntilHandled("jms-sends", send("jms-sends", 3), Duration.ofHours(1));

        eventually(() -> assertThat(handled("jms-sent")).containsExactly("0", "1", "1", "2"));
    }

    @Test
    void aRefusalInAFutureMakesItsListenerRunAgain() {
        List<String> messages = send("kafka-future", 3);

        eventually(() -> {
            app.getBean(TestRateLimitClock.class).advance(Duration.ofMillis(100));
            assertThat(handled("kafka-future")).containsExactlyInAnyOrderElementsOf(messages);
        });
    }

    @Test
    void aResultThatNobodySubscribesToFreesItsPlace() {
        RateLimiter limiter = app.getBean(RateLimiter.class);
        Mono<Void> dropped = app.getBean(Consumers.OnJms.class).lazyAndAlone("dropped");

        eventually(() -> assertThat(limiter.usage("dropped", "").get(0).used()).isZero());
        dropped.block();
        assertThat(limiter.usage("dropped", "").get(0).used()).isZero();
    }

    @Test
    void aKafkaListenerThatBlocksOnALimitedMonoStaysInItsGroup() {
        List<String> messages = send("kafka-blocking", 2);
        awaitWaiting(1);

        try (Admin admin = Admin.create(app.getBean(KafkaAdmin.class).getConfigurationProperties())) {
            await().during(Duration.ofSeconds(2)).until(() -> membersOf("kafka-blocking", admin) == 1);
        } finally {
            moveClockUntilHandled("kafka-blocking", messages, Duration.ofHours(1));
        }
    }

    private static int membersOf(String group, Admin admin) throws Exception {
        return admin.describeConsumerGroups(List.of(group))
                .all()
                .get()
                .get(group)
                .members()
                .size();
    }

    @Test
    void aKafkaPollBringsASecondsWorthOfRecordsUnlessTheApplicationSaysOtherwise() {
        assertThat(Stream.of("kafka", "kafka-class", "kafka-slow", "kafka-stop", "kafka-batch")
                        .map(id -> kafkaContainer(id)
                                .getContainerProperties()
                                .getKafkaConsumerProperties()
                                .get("max.poll.records")))
                .containsExactly("5", "5", "1", "10", null);
    }

    @Test
    @SuppressWarnings("unchecked")
    void aKafkaConsumerStaysInItsGroupThroughALongWaitAndARebalance() throws Exception {
        List<String> messages = send("kafka-slow", 3);
        awaitWaiting(1);

        Map<String, Object> settings =
                new HashMap<>(app.getBean(ConsumerFactory.class).getConfigurationProperties());
        settings.putAll(Map.of("group.id", "kafka-slow", "enable.auto.commit", false));
        try (Admin admin = Admin.create(app.getBean(KafkaAdmin.class).getConfigurationProperties());
                KafkaConsumer<String, String> newcomer = new KafkaConsumer<>(settings)) {
            Callable<Integer> members = () -> membersOf("kafka-slow", admin);
            // Kafka's client keeps its own time.
            await().during(Duration.ofMillis(2_500)).until(members, count -> count == 1);

            newcomer.subscribe(List.of("kafka"));
            while (newcomer.assignment().isEmpty()) {
                newcomer.poll(Duration.ofMillis(50));
            }
            assertThat(members.call()).isEqualTo(2);
            await().until(() ->
                    !kafkaContainer("kafka-slow").getAssignedPartitions().isEmpty());

            moveClockUntilHandled("kafka-slow", messages, Duration.ofHours(1));
        }
    }

    private static MessageListenerContainer kafkaContainer(String id) {
        return app.getBean(KafkaListenerEndpointRegistry.class).getListenerContainer(id);
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void aMessageThatWaitsAtShutdownIsHandledOnceAfterTheRestart() {
        List<String> destinations = List.of(
                "jms-stop", "jms-blocking-stop", "jms-elsewhere-stop", "kafka-stop", "kafka-mono-stop", "rabbit-stop");
        destinations.forEach(destination -> send(destination, 2));
        awaitWaiting(destinations.size());

        app.close();
        assertThat(destinations)
                .allSatisfy(destination -> assertThat(handled(destination)).containsExactly("0"));
        startApp();

        eventually(() -> assertThat(destinations)
                .allSatisfy(destination -> assertThat(handled(destination)).containsExactly("0", "1")));
    }
}
