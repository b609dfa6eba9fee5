package io.github.ratelimit.internal.servlet;

import io.github.ratelimit.internal.http.RequestSource;
import io.github.ratelimit.internal.http.RequestSources;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletRequestWrapper;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Collections;
import java.util.List;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.filter.ForwardedHeaderFilter;

/** Finds a servlet request's real peer and forwarding header, which Tomcat, Jetty and Spring each may have rewritten. */
public final class ClientAddresses {

    static final boolean JETTY =
            ClassUtils.isPresent("org.eclipse.jetty.server.Server", ClientAddresses.class.getClassLoader());
    /** Set by Tomcat's RemoteIpValve when it trusted the peer and read X-Forwarded-For from the right. */
    private static final String TOMCAT_FORWARDED = "org.apache.tomcat.request.forwarded";

    /** The socket's peer and the forwarding header, as {@link TomcatPeers} saw them before Tomcat rewrote both. */
    record AsReceived(String peer, List<String> lines) {

        static final String ATTRIBUTE = AsReceived.class.getName();
    }

    final RequestSources sources;
    private final ApplicationContext context;
    private final SingletonSupplier<Boolean> springForwards;

    public ClientAddresses(RequestSources sources, ApplicationContext context) {
        this.context = context;
        this.springForwards = SingletonSupplier.of(() -> Filters.ofType(context, ForwardedHeaderFilter.class).stream()
                .anyMatch(filter ->
                        Boolean.FALSE.equals(new DirectFieldAccessor(filter).getPropertyValue("removeOnly"))));
        this.sources = sources;
    }

    /** Says at start-up if the container's handling of forwarding headers makes the peer a trusted proxy. */
    public void logImplicitTrust() {
        if (springForwards.obtain() || (JETTY && Jetty.forwardsIn(context))) {
            sources.logAssumedProxy(springForwards.obtain() ? "ForwardedHeaderFilter" : "Jetty");
        }
    }

    RequestSource resolve(HttpServletRequest wrapped) {
        return resolve(wrapped, springForwards.obtain());
    }

    /** Finds the source of a request. {@code springForwards} says whether Spring applies forwarding headers to it. */
    public RequestSource resolve(HttpServletRequest wrapped, boolean springForwards) {
        // Behind a listed proxy the list rules alone. Tomcat would read past every private address, and so let a caller
        // inside the network choose its own.
        if (sources.listsProxies()
                && wrapped.getAttribute(AsReceived.ATTRIBUTE) instanceof AsReceived received
                && sources.isListedProxy(received.peer())) {
            return sources.find(received.peer(), RequestSources.Peer.SOCKET, received.lines());
        }
        HttpServletRequest request = unwrap(wrapped);
        String header = sources.header();
        List<String> lines =
                request.getHeader(header) == null ? List.of() : Collections.list(request.getHeaders(header));
        String hiddenPeer = JETTY ? Jetty.hiddenPeer(request) : null;
        return hiddenPeer != null
                ? sources.find(hiddenPeer, RequestSources.Peer.ASSUMED_PROXY, lines)
                : sources.find(String.valueOf(request.getRemoteAddr()), kindOfPeer(request, springForwards), lines);
    }

    private static RequestSources.Peer kindOfPeer(HttpServletRequest request, boolean springForwards) {
        // Tomcat has used up the one proxy that is trusted unasked: its answer is the caller, not a proxy.
        if (request.getAttribute(TOMCAT_FORWARDED) != null) {
            return RequestSources.Peer.FORWARDED_BY_SERVER;
        }
        return springForwards ? RequestSources.Peer.ASSUMED_PROXY : RequestSources.Peer.SOCKET;
    }

    /** Undoes ForwardedHeaderFilter, which hides the headers and reports the leftmost address. */
    static HttpServletRequest unwrap(HttpServletRequest wrapped) {
        ServletRequest request = wrapped;
        while (request instanceof ServletRequestWrapper wrapper) {
            request = wrapper.getRequest();
        }
        return (HttpServletRequest) request;
    }
}
