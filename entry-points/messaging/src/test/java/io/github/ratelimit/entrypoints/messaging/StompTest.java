package io.github.ratelimit.entrypoints.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.RateLimited;
import io.github.ratelimit.test.AutoConfigureRateLimit;
import io.github.ratelimit.test.TestRateLimitClock;
import io.reactivex.rxjava3.core.Single;
import java.lang.reflect.Type;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageChannel;
import org.springframework.messaging.converter.StringMessageConverter;
import org.springframework.messaging.handler.annotation.MessageExceptionHandler;
import org.springframework.messaging.handler.annotation.MessageMapping;
import org.springframework.messaging.simp.annotation.SendToUser;
import org.springframework.messaging.simp.annotation.SubscribeMapping;
import org.springframework.messaging.simp.config.ChannelRegistration;
import org.springframework.messaging.simp.config.MessageBrokerRegistry;
import org.springframework.messaging.simp.stomp.StompFrameHandler;
import org.springframework.messaging.simp.stomp.StompHeaderAccessor;
import org.springframework.messaging.simp.stomp.StompHeaders;
import org.springframework.messaging.simp.stomp.StompSession;
import org.springframework.messaging.simp.stomp.StompSessionHandlerAdapter;
import org.springframework.messaging.support.ChannelInterceptor;
import org.springframework.messaging.support.MessageHeaderAccessor;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.socket.WebSocketHttpHeaders;
import org.springframework.web.socket.client.WebSocketClient;
import org.springframework.web.socket.client.standard.StandardWebSocketClient;
import org.springframework.web.socket.config.annotation.EnableWebSocketMessageBroker;
import org.springframework.web.socket.config.annotation.StompEndpointRegistry;
import org.springframework.web.socket.config.annotation.WebSocketMessageBrokerConfigurer;
import org.springframework.web.socket.messaging.WebSocketStompClient;
import org.springframework.web.socket.sockjs.client.SockJsClient;
import org.springframework.web.socket.sockjs.client.WebSocketTransport;

@SpringBootTest(
        classes = StompTest.Chat.class,
        webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
        properties = {
            "server.address=127.0.0.1",
            "spring.artemis.embedded.enabled=false",
            "rate-limit.trusted-proxies=127.0.0.1",
            "rate-limit.clients.spammer.users=mallory",
            "rate-limit.clients.spammer.plan=blocked",
            "rate-limit.policies.shared.limit=2/minute",
            "rate-limit.policies.shared.key=ip"
        })
@AutoConfigureRateLimit
@ExtendWith(OutputCaptureExtension.class)
class StompTest {

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    @EnableWebSocketMessageBroker
    @Import({Room.class, Lobby.class, Translator.class})
    static class Chat implements WebSocketMessageBrokerConfigurer {

        @Override
        public void registerStompEndpoints(StompEndpointRegistry endpoints) {
            endpoints.addEndpoint("/plain");
            endpoints.addEndpoint("/sockjs").withSockJS();
            endpoints.setPreserveReceiveOrder(true);
        }

        @Override
        public void configureMessageBroker(MessageBrokerRegistry broker) {
            broker.setApplicationDestinationPrefixes("/app")
                    .setPreservePublishOrder(true)
                    .enableSimpleBroker("/queue");
        }

        /** Signs a session in by its CONNECT frame, as applications with tokens do. */
        @Override
        public void configureClientInboundChannel(ChannelRegistration channel) {
            channel.interceptors(new ChannelInterceptor() {
                @Override
                public Message<?> preSend(Message<?> message, MessageChannel to) {
                    StompHeaderAccessor frame = MessageHeaderAccessor.getAccessor(message, StompHeaderAccessor.class);
                    String login = frame.getLogin();
                    if (login != null) {
                        frame.setUser(() -> login);
                    }
                    return message;
                }
            });
        }
    }

    static class Translator {

        @RateLimited(value = "1/minute", key = "user")
        String translate() {
            return "ok";
        }
    }

    @RestController
    @SendToUser(destinations = "/queue/replies", broadcast = false)
    static class Room {

        private final Translator translator;

        Room(Translator translator) {
            this.translator = translator;
        }

        @MessageMapping("/ping")
        String ping() {
            return "pong";
        }

        @MessageMapping("/say")
        @RateLimited("1/minute")
        String say() {
            return "ok";
        }

        @MessageMapping("/say-later")
        @RateLimited("1/minute")
        Single<String> sayLater() {
            return Single.just("ok");
        }

        @MessageMapping("/per-tenant")
        @RateLimited(value = "1/minute", key = "header:X-Tenant")
        String perTenant() {
            return "ok";
        }

        @MessageMapping("/translate")
        String translate() {
            return translator.translate();
        }

        @MessageMapping("/shared")
        @RateLimited(policy = "shared")
        String shared() {
            return "ok";
        }

        @GetMapping("/shared")
        @RateLimited(policy = "shared")
        void sharedOverHttp() {}

        @SubscribeMapping("/history")
        @RateLimited("1/minute")
        String history() {
            return "ok";
        }

        @MessageMapping("/unavailable")
        String unavailable() {
            throw new RateLimitExceededException("Away.", 503, Duration.ZERO, List.of()) {};
        }

        @MessageMapping("/crash")
        String crash() {
            throw new IllegalStateException();
        }

        @MessageExceptionHandler
        String onAnything(Exception failure) {
            return "caught";
        }
    }

    @Controller
    @SendToUser(destinations = "/queue/replies", broadcast = false)
    static class Lobby {

        @MessageMapping("/knock")
        @RateLimited("1/minute")
        String knock() {
            return "ok";
        }

        @MessageExceptionHandler
        String onRefusal(RateLimitExceededException refusal) {
            return "wait " + refusal.retryAfter().toSeconds();
        }
    }

    private record Frame(StompHeaders headers, String text) {}

    /** One connection, with all that it is sent. */
    private final class Visitor implements StompFrameHandler {

        final BlockingQueue<Frame> received = new LinkedBlockingQueue<>();
        final StompSession session;

        Visitor(String endpoint, String user, String address, String tenant) throws Exception {
            WebSocketClient socket = new StandardWebSocketClient();
            WebSocketStompClient client = new WebSocketStompClient(
                    endpoint.equals("/sockjs") ? new SockJsClient(List.of(new WebSocketTransport(socket))) : socket);
            client.setMessageConverter(new StringMessageConverter());
            WebSocketHttpHeaders handshake = new WebSocketHttpHeaders();
            handshake.add("X-Forwarded-For", address);
            handshake.add("X-Tenant", tenant);
            StompHeaders connect = new StompHeaders();
            if (!user.isEmpty()) {
                connect.setLogin(user);
            }
            session = client.connectAsync(
                            "ws://127.0.0.1:" + port + endpoint,
                            handshake,
                            connect,
                            new StompSessionHandlerAdapter() {})
                    .get();
            session.subscribe("/user/queue/replies", this);
            session.subscribe("/user/queue/errors", this);
            sessions.add(session);
        }

        @Override
        public Type getPayloadType(StompHeaders headers) {
            return String.class;
        }

        @Override
        public void handleFrame(StompHeaders headers, Object payload) {
            received.add(new Frame(headers, (String) payload));
        }

        Frame send(String destination) throws InterruptedException {
            session.send("/app" + destination, "hello");
            return received.take();
        }

        /** Returns the reply, or "refused". */
        String ask(String destination) throws InterruptedException {
            Frame frame = send(destination);
            return "/user/queue/errors".equals(frame.headers().getDestination()) ? "refused" : frame.text();
        }
    }

    private final List<StompSession> sessions = new ArrayList<>();

    @Value("${local.server.port}")
    private int port;

    @Autowired
    private TestRateLimitClock clock;

    private Visitor user(String name) throws Exception {
        return new Visitor("/plain", name, "203.0.113.1", "acme");
    }

    @AfterEach
    void disconnect() {
        sessions.forEach(StompSession::disconnect);
    }

    @Test
    void aRefusalStatesTheWaitAndTheConnectionStays(CapturedOutput log) throws Exception {
        Visitor ada = user("ada");
        assertThat(ada.ask("/say")).isEqualTo("ok");

        Frame refusal = ada.send("/say");

        assertThat(refusal.text()).isEqualTo("Limit of 1 per minute reached. Try again in 1 minute.");
        assertThat(refusal.headers().toSingleValueMap())
                .containsEntry("destination", "/user/queue/errors")
                .containsEntry("code", "RATE_LIMITED")
                .containsEntry("retry-after", "60")
                .containsEntry("refused-destination", "/app/say");
        clock.advance(Duration.ofMinutes(1));
        assertThat(ada.ask("/say")).isEqualTo("ok");
        assertThat(log.getAll()).doesNotContain("RefusedException");
    }

    @Test
    void aBlockedClientIsForbiddenAndGetsNoWait() throws Exception {
        assertThat(user("mallory").send("/say").headers().toSingleValueMap())
                .containsEntry("code", "FORBIDDEN")
                .doesNotContainKey("retry-after");
    }

    @Test
    void anOutageHasItsOwnCodeAndAWaitOfAtLeastASecond() throws Exception {
        assertThat(user("ada").send("/unavailable").headers().toSingleValueMap())
                .containsEntry("code", "UNAVAILABLE")
                .containsEntry("retry-after", "1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/say", "/translate", "/say-later"})
    void aUserHasOneAllowanceAndOnlyTheRefusedSessionIsTold(String destination) throws Exception {
        Visitor laptop = user("ada");
        Visitor phone = user("ada");

        assertThat(laptop.ask(destination)).isEqualTo("ok");
        assertThat(phone.ask(destination)).isEqualTo("refused");
        assertThat(laptop.ask("/ping")).isEqualTo("pong");
        assertThat(user("bob").ask(destination)).isEqualTo("ok");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/plain", "/sockjs"})
    void anAnonymousSessionIsCountedByTheAddressOfItsHandshake(String endpoint) throws Exception {
        assertThat(new Visitor(endpoint, "", "203.0.113.1", "acme").ask("/say")).isEqualTo("ok");
        assertThat(new Visitor(endpoint, "", "203.0.113.1", "acme").ask("/say")).isEqualTo("refused");
        assertThat(new Visitor(endpoint, "", "203.0.113.2", "acme").ask("/say")).isEqualTo("ok");
    }

    @Test
    void aHeaderComesFromTheHandshake() throws Exception {
        assertThat(user("ada").ask("/per-tenant")).isEqualTo("ok");
        assertThat(user("bob").ask("/per-tenant")).isEqualTo("refused");
        assertThat(new Visitor("/plain", "bob", "203.0.113.1", "globex").ask("/per-tenant"))
                .isEqualTo("ok");
    }

    @Test
    void aSubscriptionIsLimited() throws Exception {
        Visitor ada = user("ada");
        ada.session.subscribe("/app/history", ada);
        assertThat(ada.received.take().text()).isEqualTo("ok");

        ada.session.subscribe("/app/history", ada);

        assertThat(ada.received.take().headers().getFirst("refused-destination"))
                .isEqualTo("/app/history");
    }

    @Test
    void aPolicyIsOneAllowanceWithHttp() throws Exception {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/shared"))
                .header("X-Forwarded-For", "203.0.113.1")
                .build();
        HttpClient http = HttpClient.newHttpClient();
        Visitor ada = user("ada");

        assertThat(http.send(request, HttpResponse.BodyHandlers.discarding()).statusCode())
                .isEqualTo(200);
        assertThat(ada.ask("/shared")).isEqualTo("ok");
        assertThat(ada.ask("/shared")).isEqualTo("refused");
        assertThat(http.send(request, HttpResponse.BodyHandlers.discarding()).statusCode())
                .isEqualTo(429);
    }

    @Test
    void aHandlerForThatVeryTypeWinsAndOtherFailuresGoToTheirHandlers() throws Exception {
        Visitor ada = user("ada");

        assertThat(ada.ask("/knock")).isEqualTo("ok");
        assertThat(ada.ask("/knock")).isEqualTo("wait 60");
        assertThat(ada.ask("/crash")).isEqualTo("caught");
    }
}
