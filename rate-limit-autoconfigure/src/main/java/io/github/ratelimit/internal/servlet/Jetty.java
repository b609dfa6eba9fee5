package io.github.ratelimit.internal.servlet;

import io.github.ratelimit.internal.http.RequestSources;
import jakarta.servlet.http.HttpServletRequest;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import org.eclipse.jetty.http.MetaData;
import org.eclipse.jetty.server.ConnectionMetaData;
import org.eclipse.jetty.server.ForwardedRequestCustomizer;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpStream;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.Callback;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** What Jetty does differently, and the servlet API does not show. Used only if Jetty is on the class path. */
final class Jetty {

    /** The request class is in another package for each Jakarta EE version. */
    private static final ClassValue<Optional<Method>> CORE_REQUEST = new ClassValue<>() {
        @Override
        protected Optional<Method> computeValue(Class<?> type) {
            return Optional.ofNullable(ClassUtils.getMethodIfAvailable(type, "getRequest"))
                    .filter(method -> Request.class.isAssignableFrom(method.getReturnType()));
        }
    };

    private Jetty() {}

    private static @Nullable Request coreRequest(HttpServletRequest containerRequest) {
        return (Request) CORE_REQUEST
                .get(containerRequest.getClass())
                .map(getter -> ReflectionUtils.invokeMethod(getter, containerRequest))
                .orElse(null);
    }

    /**
     * Runs a task if writing the response fails. Jetty never completes an asynchronous request whose caller hung up
     * during a write from another thread.
     */
    static void onWriteFailure(HttpServletRequest containerRequest, Runnable task) {
        Request request = coreRequest(containerRequest);
        if (request != null) {
            request.addHttpStreamWrapper(stream -> new HttpStream.Wrapper(stream) {
                @Override
                public void send(
                        MetaData.Request asked,
                        MetaData.Response answer,
                        boolean last,
                        ByteBuffer content,
                        Callback callback) {
                    super.send(
                            asked,
                            answer,
                            last,
                            content,
                            Callback.from(callback.getInvocationType(), callback::succeeded, failure -> {
                                callback.failed(failure);
                                task.run();
                            }));
                }
            });
        }
    }

    /**
     * Returns the socket's peer if Jetty applies forwarding headers to this request, and so reports the leftmost address,
     * which the caller chose. Otherwise returns null.
     */
    static @Nullable String hiddenPeer(HttpServletRequest containerRequest) {
        Request request = coreRequest(containerRequest);
        if (request == null) {
            return null;
        }
        ConnectionMetaData connection = request.getConnectionMetaData();
        if (!forwards(connection.getHttpConfiguration())) {
            return null;
        }
        return RequestSources.textOf(connection.getConnection().getEndPoint().getRemoteSocketAddress());
    }

    /** Returns whether the context runs an embedded Jetty that applies forwarding headers. */
    static boolean forwardsIn(ApplicationContext context) {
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
