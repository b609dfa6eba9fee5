package io.github.ratelimit.internal.graphql;

import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.method.MethodLimits;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.graphql.server.webmvc.GraphQlWebSocketHandler;
import org.springframework.http.server.ServerHttpRequest;
import org.springframework.http.server.ServerHttpResponse;
import org.springframework.web.servlet.handler.SimpleUrlHandlerMapping;
import org.springframework.web.socket.WebSocketHandler;
import org.springframework.web.socket.handler.WebSocketHandlerDecorator;
import org.springframework.web.socket.server.HandshakeInterceptor;
import org.springframework.web.socket.server.support.WebSocketHttpRequestHandler;

/** On Spring MVC, keeps the caller of a handshake among its session's attributes, as the servlet request ends with the upgrade. */
record WebSocketHandshakes(BeanFactory beans) implements BeanPostProcessor, HandshakeInterceptor {

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof SimpleUrlHandlerMapping mapping) {
            for (Object handler : mapping.getUrlMap().values()) {
                if (handler instanceof WebSocketHttpRequestHandler upgrade
                        && WebSocketHandlerDecorator.unwrap(upgrade.getWebSocketHandler())
                                instanceof GraphQlWebSocketHandler) {
                    upgrade.getHandshakeInterceptors().add(this);
                }
            }
        }
        return bean;
    }

    @Override
    public boolean beforeHandshake(
            ServerHttpRequest request,
            ServerHttpResponse response,
            WebSocketHandler handler,
            Map<String, Object> attributes) {
        ActiveRequest handshake = beans.getBean(ActiveRequest.Finder.class).find();
        if (handshake != null) {
            attributes.put(
                    CurrentCaller.CONTEXT_KEY, beans.getBean(MethodLimits.class).snapshotOf(handshake.caller()));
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
