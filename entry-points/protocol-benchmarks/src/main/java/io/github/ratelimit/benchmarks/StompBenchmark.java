package io.github.ratelimit.benchmarks;

import io.github.ratelimit.RateLimited;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.messaging.converter.StringMessageConverter;
import org.springframework.messaging.handler.annotation.MessageMapping;
import org.springframework.messaging.handler.annotation.SendTo;
import org.springframework.messaging.simp.config.MessageBrokerRegistry;
import org.springframework.messaging.simp.stomp.StompHeaders;
import org.springframework.messaging.simp.stomp.StompSession;
import org.springframework.messaging.simp.stomp.StompSessionHandlerAdapter;
import org.springframework.stereotype.Controller;
import org.springframework.web.socket.client.standard.StandardWebSocketClient;
import org.springframework.web.socket.config.annotation.EnableWebSocketMessageBroker;
import org.springframework.web.socket.config.annotation.StompEndpointRegistry;
import org.springframework.web.socket.config.annotation.WebSocketMessageBrokerConfigurer;
import org.springframework.web.socket.messaging.WebSocketStompClient;

/** A STOMP message over a WebSocket, and its reply through the simple broker. */
final class StompBenchmark {
    private static final String REPLIES = "/queue/replies";

    @EnableWebSocketMessageBroker
    static class Broker implements WebSocketMessageBrokerConfigurer {
        @Override
        public void registerStompEndpoints(StompEndpointRegistry endpoints) {
            // Otherwise the first message could overtake the subscription.
            endpoints.setPreserveReceiveOrder(true).addEndpoint("/stomp");
        }

        @Override
        public void configureMessageBroker(MessageBrokerRegistry broker) {
            broker.setApplicationDestinationPrefixes("/app").enableSimpleBroker("/queue");
        }
    }

    @Controller
    static class Plain {
        @MessageMapping("/plain")
        @SendTo(REPLIES)
        String echo(String text) {
            return text;
        }
    }

    @Controller
    static class Limited {
        @MessageMapping("/rated")
        @SendTo(REPLIES)
        @RateLimited(Apps.PLENTY_A_MINUTE)
        String echo(String text) {
            return text;
        }
    }

    private static final class Replies extends StompSessionHandlerAdapter {
        private final BlockingQueue<String> received = new LinkedBlockingQueue<>();

        @Override
        public void handleFrame(StompHeaders headers, @Nullable Object payload) {
            received.add(String.valueOf(payload));
        }

        Twins.Call to(StompSession session, String destination) {
            return () -> {
                session.send(destination, "ok");
                Twins.expect("ok", received.poll(30, TimeUnit.SECONDS));
            };
        }
    }

    private StompBenchmark() {}

    static void print() throws Exception {
        try (ConfigurableApplicationContext app =
                Protocols.onTomcat(Broker.class, Plain.class, Limited.class).run()) {
            WebSocketStompClient client = new WebSocketStompClient(new StandardWebSocketClient());
            client.setMessageConverter(new StringMessageConverter());
            Replies replies = new Replies();
            StompSession session = client.connectAsync(Wrk.url(app, "stomp").replace("http:", "ws:"), replies)
                    .get();
            try {
                session.subscribe(REPLIES, replies);
                Twins.time(app, replies.to(session, "/app/plain"), replies.to(session, "/app/rated"))
                        .print("STOMP, round trip");
            } finally {
                session.disconnect();
            }
        }
    }
}
