package io.github.ratelimit.web;

import jakarta.servlet.http.HttpServletRequest;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.Optional;
import org.eclipse.jetty.server.ConnectionMetaData;
import org.eclipse.jetty.server.ForwardedRequestCustomizer;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Server;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Sees past Jetty's handling of forwarding headers, which reports the leftmost address: the one that the caller chose. */
final class JettyForwarding {

    /** The request class is in another package for each Jakarta EE version. */
    private static final ClassValue<Optional<Method>> CORE_REQUEST = new ClassValue<>() {
        @Override
        protected Optional<Method> computeValue(Class<?> type) {
            return Optional.ofNullable(ClassUtils.getMethodIfAvailable(type, "getRequest"))
                    .filter(method -> Request.class.isAssignableFrom(method.getReturnType()));
        }
    };

    private JettyForwarding() {}

    /** Returns the socket's peer if this is Jetty's request and Jetty applies forwarding headers; otherwise null. */
    static @Nullable String hiddenPeer(HttpServletRequest containerRequest) {
        Method getter = CORE_REQUEST.get(containerRequest.getClass()).orElse(null);
        if (getter == null || !(ReflectionUtils.invokeMethod(getter, containerRequest) instanceof Request request)) {
            return null;
        }
        ConnectionMetaData connection = request.getConnectionMetaData();
        if (!forwards(connection.getHttpConfiguration())) {
            return null;
        }
        return connection.getConnection().getEndPoint().getRemoteSocketAddress() instanceof InetSocketAddress peer
                        && peer.getAddress() != null
                ? peer.getAddress().getHostAddress()
                : "";
    }

    /** Returns whether the context runs an embedded Jetty that applies forwarding headers. */
    static boolean isOn(ApplicationContext context) {
        // Spring Boot's web server types moved between 3.5 and 4.
        return call(call(context, "getWebServer"), "getServer") instanceof Server server
                && Arrays.stream(server.getConnectors())
                        .map(connector -> connector.getConnectionFactory(HttpConfiguration.ConnectionFactory.class))
                        .anyMatch(factory -> factory != null && forwards(factory.getHttpConfiguration()));
    }

    private static @Nullable Object call(@Nullable Object target, String getter) {
        Method method = target == null ? null : ClassUtils.getMethodIfAvailable(target.getClass(), getter);
        return method == null ? null : ReflectionUtils.invokeMethod(method, target);
    }

    private static boolean forwards(HttpConfiguration configuration) {
        return configuration.getCustomizer(ForwardedRequestCustomizer.class) != null;
    }
}
