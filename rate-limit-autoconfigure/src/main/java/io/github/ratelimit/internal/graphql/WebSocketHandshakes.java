package io.github.ratelimit.internal.graphql;

import io.github.ratelimit.internal.adapter.HandshakeCallers;
import io.github.ratelimit.internal.method.MethodLimits;
import io.github.ratelimit.internal.policy.Caller;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.graphql.server.webmvc.GraphQlWebSocketHandler;
import org.springframework.web.servlet.handler.SimpleUrlHandlerMapping;
import org.springframework.web.socket.handler.WebSocketHandlerDecorator;
import org.springframework.web.socket.server.support.WebSocketHttpRequestHandler;

/** On Spring MVC, has the handshakes of GraphQL's WebSockets keep their callers. */
record WebSocketHandshakes(BeanFactory beans) implements BeanPostProcessor {

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof SimpleUrlHandlerMapping mapping) {
            for (Object handler : mapping.getUrlMap().values()) {
                if (handler instanceof WebSocketHttpRequestHandler upgrade
                        && WebSocketHandlerDecorator.unwrap(upgrade.getWebSocketHandler())
                                instanceof GraphQlWebSocketHandler) {
                    upgrade.getHandshakeInterceptors().add(new HandshakeCallers(beans, this::snapshotOf));
                }
            }
        }
        return bean;
    }

    private Caller snapshotOf(Caller handshake) {
        return beans.getBean(MethodLimits.class).snapshotOf(handshake);
    }
}
