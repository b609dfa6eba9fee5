package io.github.ratelimit.web;

import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/** The paths at which Actuator serves health on the application's own port. */
public final class HealthProbes {

    private static final String SERVER = "server:";

    private HealthProbes() {}

    public static List<String> paths(Environment environment) {
        List<String> paths = new ArrayList<>();
        Integer managementPort = environment.getProperty("management.server.port", Integer.class);
        if (managementPort == null
                || (managementPort > 0
                        && managementPort.equals(environment.getProperty("server.port", Integer.class, 8080)))) {
            paths.add(environment.getProperty("management.endpoints.web.base-path", "/actuator") + "/"
                    + environment.getProperty("management.endpoints.web.path-mapping.health", "health") + "/**");
        }
        if (environment.getProperty("management.endpoint.health.probes.add-additional-paths", Boolean.class, false)) {
            paths.addAll(List.of("/livez", "/readyz"));
        }
        Binder.get(environment)
                .bind("management.endpoint.health.group", Bindable.mapOf(String.class, String.class))
                .ifBound(groups -> groups.values().stream()
                        .filter(value -> StringUtils.startsWithIgnoreCase(value, SERVER))
                        .forEach(value -> paths.add(value.substring(SERVER.length()))));
        String servlet = environment.getProperty("spring.mvc.servlet.path", "");
        return paths.stream()
                .map(path -> ("/" + servlet + "/" + path).replaceAll("/+", "/"))
                .toList();
    }
}
