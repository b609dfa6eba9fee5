package io.github.ratelimit.internal.config;

import org.springframework.core.env.Environment;

/**
 * Decides whether the Actuator endpoint may write. The application must set this endpoint's own access property,
 * because a default for all endpoints is too easily set by accident.
 */
public final class EndpointAccess {

    public static final String ID = "ratelimits";

    /** The argument in which WebFlux hands an operation its path variables. What a caller sends under this name is no map. */
    public static final String PATH_ARGUMENT = "path-variables";

    public static final String PROPERTY = "management.endpoint." + ID + ".access";

    private EndpointAccess() {}

    public static boolean allowsWrites(Environment environment) {
        return environment.getProperty(PROPERTY, "").strip().equalsIgnoreCase("unrestricted");
    }
}
