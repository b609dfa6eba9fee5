package io.github.ratelimit.internal.webflux;

import io.github.ratelimit.internal.http.ForwardingHeader;
import io.github.ratelimit.internal.http.RequestSource;
import io.github.ratelimit.internal.http.RequestSources;
import io.github.ratelimit.internal.servlet.ClientAddresses;
import io.github.ratelimit.internal.support.Scheduler;
import jakarta.servlet.http.HttpServletRequest;
import java.net.SocketAddress;
import java.util.Objects;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.util.ClassUtils;
import org.springframework.web.server.adapter.ForwardedHeaderTransformer;
import reactor.netty.Connection;
import reactor.netty.http.server.HttpServerRequest;

/** What only the server knows of a request: its socket's peer, and its event loop. */
final class Servers {
    private static final boolean NETTY = isPresent("reactor.netty.http.server.HttpServerRequest");
    private static final boolean SERVLETS = isPresent("jakarta.servlet.http.HttpServletRequest");

    final RequestSources sources;

    private final boolean bootForwards;
    private final boolean springForwards;

    /** WebFlux also runs on Tomcat and Jetty, which rewrite a request as they do for servlets. */
    final @Nullable ClientAddresses containers;

    Servers(RequestSources sources, ApplicationContext context) {
        this.sources = sources;
        this.bootForwards = ForwardingHeader.isHandledByBoot(context.getEnvironment());
        this.springForwards = context.getBeanProvider(ForwardedHeaderTransformer.class).stream()
                .anyMatch(transformer -> !transformer.isRemoveOnly());
        this.containers = SERVLETS ? new ClientAddresses(sources, context) : null;
    }

    private static boolean isPresent(String type) {
        return ClassUtils.isPresent(type, Servers.class.getClassLoader());
    }

    boolean mayTrustProxies() {
        return bootForwards || springForwards;
    }

    RequestSource sourceOf(Arrival arrival) {
        Object own = nativeRequest(arrival.request);
        if (containers != null && own instanceof HttpServletRequest request) {
            return containers.resolve(request, springForwards);
        }
        SocketAddress reported = arrival.request.getRemoteAddress();
        SocketAddress peer =
                NETTY && own instanceof HttpServerRequest request ? request.connectionRemoteAddress() : reported;
        // Netty and Spring report the leftmost hop, which the caller chooses.
        boolean assumed = mayTrustProxies() || !Objects.equals(peer, reported);
        return sources.find(
                RequestSources.textOf(peer),
                assumed ? RequestSources.Peer.ASSUMED_PROXY : RequestSources.Peer.SOCKET,
                arrival.forwarded);
    }

    /** Returns where a request goes on after a wait. On its own event loop, its response needs no further hop. */
    static Executor eventLoopOf(ServerHttpRequest request) {
        return NETTY && nativeRequest(request) instanceof Connection connection
                ? connection.channel().eventLoop()
                : Scheduler.CALLBACKS;
    }

    private static @Nullable Object nativeRequest(ServerHttpRequest request) {
        try {
            return ServerHttpRequestDecorator.getNativeRequest(request);
        } catch (IllegalStateException | IllegalArgumentException mock) {
            return null;
        }
    }
}
