package io.github.ratelimit.internal.setup;

import io.github.ratelimit.internal.config.RateLimitProperties;
import java.util.List;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Works out how many requests may wait at once, so that they leave most of the container's threads to others. */
public final class MaxWaiting {

    /** The names of Jetty's server factory on Spring Boot 4 and 3.5. */
    public static final List<String> JETTY_FACTORIES = List.of(
            "org.springframework.boot.jetty.servlet.JettyServletWebServerFactory",
            "org.springframework.boot.web.embedded.jetty.JettyServletWebServerFactory");

    private static final int WITHOUT_WORKER_THREADS = 10_000;
    private static final int DEFAULT_WORKERS = 200;

    private MaxWaiting() {}

    public static int of(RateLimitProperties properties, ApplicationContext context) {
        if (properties.maxWaiting() != null) {
            return properties.maxWaiting();
        }
        if (WebFluxApp.is(context)) {
            return WITHOUT_WORKER_THREADS;
        }
        Environment environment = context.getEnvironment();
        boolean jetty = runsJetty(context);
        // Spring Boot holds Jetty to its maximum of threads even when they are virtual.
        if (!jetty
                && Runtime.version().feature() >= 21
                && environment.getProperty("spring.threads.virtual.enabled", Boolean.class, false)) {
            return WITHOUT_WORKER_THREADS;
        }
        String workers = jetty ? "server.jetty.threads.max" : "server.tomcat.threads.max";
        return Math.max(1, environment.getProperty(workers, Integer.class, DEFAULT_WORKERS) / 4);
    }

    private static boolean runsJetty(ApplicationContext context) {
        ClassLoader loader = context.getClassLoader();
        for (String factory : JETTY_FACTORIES) {
            if (ClassUtils.isPresent(factory, loader)
                    && context.getBeanNamesForType(ClassUtils.resolveClassName(factory, loader), true, false).length
                            > 0) {
                return true;
            }
        }
        return false;
    }
}
