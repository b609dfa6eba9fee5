package io.github.ratelimit.internal.adapter;

import io.github.ratelimit.internal.policy.Caller;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.http.server.ServerHttpRequest;
import org.springframework.http.server.ServerHttpResponse;
import org.springframework.web.socket.WebSocketHandler;
import org.springframework.web.socket.server.HandshakeInterceptor;

/**
 * Keeps a snapshot of a WebSocket handshake's caller among its session's attributes, under {@link CurrentCaller#CONTEXT_KEY}. The servlet
 * request ends with the upgrade.
 */
public record HandshakeCallers(BeanFactory beans, UnaryOperator<Caller> snapshot) implements HandshakeInterceptor {

    @Override
    public boolean beforeHandshake(
            ServerHttpRequest request,
            ServerHttpResponse response,
            WebSocketHandler handler,
            Map<String, Object> attributes) {
        ActiveRequest handshake = beans.getBeanProvider(ActiveRequest.Finder.class)
                .getIfAvailable(() -> ActiveRequest.Finder.NONE)
                .find();
        if (handshake != null) {
            attributes.put(CurrentCaller.CONTEXT_KEY, snapshot.apply(handshake.caller()));
        }
        return true;
    }

    @Override
    public void afterHandshake(
            ServerHttpRequest request,
            ServerHttpResponse response,
            WebSocketHandler handler,
            @Nullable Exception failure) {}
}
