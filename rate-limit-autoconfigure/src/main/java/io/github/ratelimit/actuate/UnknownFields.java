package io.github.ratelimit.actuate;

import io.github.ratelimit.config.EndpointAccess;
import io.github.ratelimit.policy.Names;
import java.util.List;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvoker;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameter;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameters;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/**
 * Refuses a write with a field that its operation lacks. Actuator would drop the field, so a change with a misspelt
 * {@code plan} would go to the default plan.
 */
public final class UnknownFields implements OperationInvokerAdvisor {

    private static final String CSRF_TOKEN = "_csrf";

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
        return call -> call.getArguments().keySet().stream()
                .filter(field -> !known.contains(field) && !field.equals(CSRF_TOKEN))
                .findFirst()
                .<Object>map(field -> RateLimitsEndpoint.problem(
                        WebEndpointResponse.STATUS_BAD_REQUEST,
                        "This request takes no '" + field + "'. " + Names.suggest(field, known)))
                .orElseGet(() -> invoker.invoke(call));
    }
}
