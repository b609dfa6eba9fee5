package io.github.ratelimit.entrypoints.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.RateLimited;
import io.github.ratelimit.test.TestRateLimitClock;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.messaging.converter.StringMessageConverter;
import org.springframework.messaging.handler.annotation.MessageExceptionHandler;
import org.springframework.messaging.handler.annotation.MessageMapping;
import org.springframework.messaging.simp.config.ChannelRegistration;
import org.springframework.messaging.simp.stomp.StompSession;
import org.springframework.messaging.simp.stomp.StompSessionHandlerAdapter;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.stereotype.Controller;
import org.springframework.web.socket.client.standard.StandardWebSocketClient;
import org.springframework.web.socket.config.annotation.EnableWebSocketMessageBroker;
import org.springframework.web.socket.config.annotation.StompEndpointRegistry;
import org.springframework.web.socket.config.annotation.WebSocketMessageBrokerConfigurer;
import org.springframework.web.socket.messaging.WebSocketStompClient;

/** Messages that wait for a permit leave some of the inbound channel's threads to the others. */
@ExtendWith(OutputCaptureExtension.class)
class StompWaitTest {

    private static final BlockingQueue<String> HANDLED = new LinkedBlockingQueue<>();

    @EnableAutoConfiguration
    @EnableWebSocketMessageBroker
    @Import(Desk.class)
    static class App implements WebSocketMessageBrokerConfigurer {

        @Value("${threads}")
        int threads;

        @Bean
        TestRateLimitClock clock() {
            return new TestRateLimitClock();
        }

        @Override
        public void registerStompEndpoints(StompEndpointRegistry endpoints) {
            endpoints.addEndpoint("/plain");
        }

        @Override
        public void configureClientInboundChannel(ChannelRegistration channel) {
            ThreadPoolTaskExecutor executor = new ThreadPoolTaskExecutor();
            executor.setCorePoolSize(threads);
            // Spring Boot gives the channel the app's scheduler, if that is its only executor.
            channel.executor(threads == 1 ? new ThreadPoolTaskScheduler() : executor);
        }
    }

    @Controller
    static class Desk {

        @MessageMapping("/slow")
        @RateLimited(value = "1/minute", maxWait = "10m", key = "#name")
        void slow(String name) {
            HANDLED.add(name);
        }

        @MessageMapping("/free")
        void free(String name) {
            HANDLED.add(name);
        }

        @MessageExceptionHandler(RateLimitExceededException.class)
        void onRefusal() {
            HANDLED.add("refused");
        }
    }

    private StompSession session;

    private ConfigurableApplicationContext start(int threads) throws Exception {
        HANDLED.clear();
        ConfigurableApplicationContext app = new SpringApplicationBuilder(App.class)
                .run(
                        "--threads=" + threads,
                        "--server.port=0",
                        "--server.address=127.0.0.1",
                        "--server.shutdown=immediate",
                        "--spring.artemis.embedded.enabled=false");
        WebSocketStompClient client = new WebSocketStompClient(new StandardWebSocketClient());
        client.setMessageConverter(new StringMessageConverter());
        String port = app.getEnvironment().getProperty("local.server.port");
        session = client.connectAsync("ws://127.0.0.1:" + port + "/plain", new StompSessionHandlerAdapter() {})
                .get();
        return app;
    }

    private String ask(String destination, String name) {
        session.send(destination, name);
        return next();
    }

    private static String next() {
        try {
            return HANDLED.poll(10, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    @Test
    void nothingWaitsOnTheOnlyThread(CapturedOutput log) throws Exception {
        try (ConfigurableApplicationContext unused = start(1)) {
            assertThat(Stream.of("ada", "ada", "ada").map(name -> ask("/slow", name)))
                    .containsExactly("ada", "refused", "refused");
            assertThat(log.getAll()).containsOnlyOnce("configureClientInboundChannel");
        }
    }

    @Test
    void halfOfTheThreadsMayWait() throws Exception {
        try (ConfigurableApplicationContext app = start(2)) {
            TestRateLimitClock clock = app.getBean(TestRateLimitClock.class);
            assertThat(ask("/slow", "ada")).isEqualTo("ada");
            for (int round = 0; round < 2; round++) {
                assertThat(ask("/slow", "bob")).isEqualTo("bob");
                session.send("/slow", "ada");
                clock.awaitWaiters(1);

                assertThat(ask("/slow", "bob")).isEqualTo("refused");
                assertThat(ask("/free", "cy")).isEqualTo("cy");

                clock.advance(Duration.ofMinutes(1));
                assertThat(next()).isEqualTo("ada");
            }
        }
    }
}
