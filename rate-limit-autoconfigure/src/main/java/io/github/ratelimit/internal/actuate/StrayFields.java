package io.github.ratelimit.internal.actuate;

import io.github.ratelimit.internal.config.EndpointAccess;
import io.github.ratelimit.internal.policy.Names;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvoker;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameter;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameters;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;

/**
 * Rejects a write whose fields Actuator would misread. Actuator drops unknown fields, so a change with a misspelt
 * {@code plan} would apply to the default plan. It also lets a field override a path variable, after a security rule
 * has checked the path.
 */
final class StrayFields implements OperationInvokerAdvisor {

    private static final String CSRF_TOKEN = "_csrf";

    /**
     * The request attribute of Spring MVC. It is spelt out because Jersey can serve the endpoint without Spring MVC.
     */
    private static final String PATH_VARIABLES = "org.springframework.web.servlet.HandlerMapping.uriTemplateVariables";

    @Override
    public OperationInvoker apply(
            EndpointId endpoint, OperationType type, OperationParameters parameters, OperationInvoker invoker) {
        if (type == OperationType.READ || !endpoint.equals(EndpointId.of(EndpointAccess.ID))) {
            return invoker;
        }
        List<String> known = parameters.stream()
                .filter(parameter -> parameter.getType() == String.class)
                .map(OperationParameter::getName)
                .toList();
        return call -> {
            String mistake = mistakeIn(call.getArguments(), known);
            return mistake == null
                    ? invoker.invoke(call)
                    : RateLimitsEndpoint.problem(WebEndpointResponse.STATUS_BAD_REQUEST, mistake);
        };
    }

    private static @Nullable String mistakeIn(Map<String, Object> fields, List<String> known) {
        Map<?, ?> path = fields.get(EndpointAccess.PATH_ARGUMENT) instanceof Map<?, ?> given ? given : pathVariables();
        for (Map.Entry<String, Object> field : fields.entrySet()) {
            String name = field.getKey();
            if (path.containsKey(name) && !Objects.equals(path.get(name), field.getValue())) {
                return "The path names another '" + name + "'. Leave that field out.";
            }
            if (!known.contains(name) && !name.equals(CSRF_TOKEN) && !path.equals(field.getValue())) {
                return "This request takes no '" + name + "'. " + Names.suggest(name, known);
            }
        }
        return null;
    }

    private static Map<?, ?> pathVariables() {
        RequestAttributes request = RequestContextHolder.getRequestAttributes();
        return request != null
                        && request.getAttribute(PATH_VARIABLES, RequestAttributes.SCOPE_REQUEST)
                                instanceof Map<?, ?> path
                ? path
                : Map.of();
    }
}
