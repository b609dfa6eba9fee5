package io.github.ratelimit.internal.webflux;

import io.github.ratelimit.internal.config.EndpointAccess;
import java.util.HashMap;
import java.util.Map;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ServerWebExchange;

/**
 * Actuator lets a field of the body override a path variable, after a security rule has checked the path. The limiter's endpoint
 * rejects that, but on WebFlux it runs on another thread and cannot see the request. So the path's variables go along as an argument.
 */
final class EndpointPath {

    private EndpointPath() {}

    static void protect(ServerWebExchange exchange, HandlerMethod handler) {
        Map<String, String> variables = FluxRoutes.variables(exchange);
        if (variables.containsKey("policy") && handler.getBeanType().getName().contains(".actuate.endpoint.")) {
            Map<String, Object> withCopy = new HashMap<>(variables);
            withCopy.put(EndpointAccess.PATH_ARGUMENT, variables);
            exchange.getAttributes().put(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE, withCopy);
        }
    }
}
