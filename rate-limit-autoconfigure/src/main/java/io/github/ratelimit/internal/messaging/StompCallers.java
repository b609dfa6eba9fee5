package io.github.ratelimit.internal.messaging;

import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.adapter.HandshakeCallers;
import io.github.ratelimit.internal.method.CallingUser;
import io.github.ratelimit.internal.method.MethodLimits;
import io.github.ratelimit.internal.policy.Address;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.security.Users;
import java.security.Principal;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageChannel;
import org.springframework.messaging.MessageHandler;
import org.springframework.messaging.MessageHeaders;
import org.springframework.messaging.simp.SimpMessageHeaderAccessor;
import org.springframework.messaging.simp.annotation.support.SimpAnnotationMethodMessageHandler;
import org.springframework.messaging.support.ExecutorChannelInterceptor;
import org.springframework.web.socket.server.HandshakeInterceptor;
import org.springframework.web.socket.server.support.WebSocketHandlerMapping;
import org.springframework.web.socket.server.support.WebSocketHttpRequestHandler;
import org.springframework.web.socket.sockjs.support.SockJsHttpRequestHandler;
import org.springframework.web.socket.sockjs.transport.TransportHandlingSockJsService;

/** Makes a STOMP session the caller while a controller handles its message. Only its handshake is a request, so that is copied. */
final class StompCallers implements ExecutorChannelInterceptor {

    /** A session that no servlet request opened. It is counted apart from the calls that have no caller at all. */
    private static final Caller UNKNOWN = new Caller() {
        @Override
        public @Nullable String value(KeyPart part) {
            return null;
        }

        @Override
        public Address address() {
            return Address.UNKNOWN;
        }
    };

    private final HandshakeInterceptor handshakes;

    /** A channel without an executor handles a message in the thread that sends it, which may be handling another. */
    private final ThreadLocal<Deque<Optional<Caller>>> outerCallers = ThreadLocal.withInitial(ArrayDeque::new);

    StompCallers(BeanFactory beans) {
        // Each message names its user, who may have signed in only with the CONNECT frame.
        this.handshakes = new HandshakeCallers(
                beans,
                caller -> beans.getBean(MethodLimits.class).snapshotOf(caller).forgetUser());
    }

    /** Joins the handshakes of a mapping's endpoints, after the application's own interceptors. */
    void watch(WebSocketHandlerMapping mapping) {
        for (Object endpoint : mapping.getUrlMap().values()) {
            if (endpoint instanceof WebSocketHttpRequestHandler plain) {
                plain.setHandshakeInterceptors(withOurs(plain.getHandshakeInterceptors()));
            } else if (endpoint instanceof SockJsHttpRequestHandler sockJs
                    && sockJs.getSockJsService() instanceof TransportHandlingSockJsService service) {
                service.setHandshakeInterceptors(withOurs(service.getHandshakeInterceptors()));
            }
        }
    }

    private List<HandshakeInterceptor> withOurs(List<HandshakeInterceptor> others) {
        return Stream.concat(others.stream(), Stream.of(handshakes)).toList();
    }

    @Override
    public Message<?> beforeHandle(Message<?> message, MessageChannel channel, MessageHandler handler) {
        if (handler instanceof SimpAnnotationMethodMessageHandler) {
            outerCallers.get().push(Optional.ofNullable(CurrentCaller.swap(callerOf(message.getHeaders()))));
        }
        return message;
    }

    @Override
    public void afterMessageHandled(
            Message<?> message, MessageChannel channel, MessageHandler handler, @Nullable Exception failure) {
        if (handler instanceof SimpAnnotationMethodMessageHandler) {
            CurrentCaller.swap(outerCallers.get().pop().orElse(null));
        }
    }

    private static Caller callerOf(MessageHeaders headers) {
        Map<String, Object> session = SimpMessageHeaderAccessor.getSessionAttributes(headers);
        Caller handshake =
                session != null && session.get(CurrentCaller.CONTEXT_KEY) instanceof Caller known ? known : UNKNOWN;
        Principal user = SimpMessageHeaderAccessor.getUser(headers);
        return user != null && Users.isAuthenticated(user) ? new CallingUser(handshake, user) : handshake;
    }
}
