package io.github.ratelimit.internal.http;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.config.RateLimitProperties;
import io.github.ratelimit.internal.policy.Address;
import io.github.ratelimit.internal.policy.Addresses;
import io.github.ratelimit.internal.policy.InvalidSettingException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;

/** Works out a request's client address: the socket's peer, or the first hop from the right that is no trusted proxy. */
public final class RequestSources {

    private static final System.Logger LOG = System.getLogger(RequestSources.class.getName());

    /** What the web server's own settings say of the peer that it reports. */
    public enum Peer {
        /** The socket's peer, which is trusted only if it is listed. */
        SOCKET,
        /** The socket's peer, which is one trusted proxy because the application applies forwarding headers. */
        ASSUMED_PROXY,
        /** An address that the server has read from the right of the header, past the proxies that it trusts. */
        FORWARDED_BY_SERVER
    }

    private final TrustedProxies trusted;
    private final String header;

    // There are two flags, so that a caller from the internet cannot use up the warning about a proxy.
    private final AtomicBoolean reportedPublicPeer = new AtomicBoolean();
    private final AtomicBoolean reportedPrivatePeer = new AtomicBoolean();

    public RequestSources(TrustedProxies trusted, String header) {
        this.trusted = trusted;
        this.header = header;
    }

    /** Reads the proxy settings, or throws {@link InvalidSettingException}. */
    public static RequestSources of(RateLimitProperties properties, Addresses addresses, Environment environment) {
        return new RequestSources(
                new TrustedProxies(properties.trustedProxies(), addresses),
                ForwardingHeader.name(properties, environment));
    }

    /** Says at start-up that a part of the server makes each peer an {@link Peer#ASSUMED_PROXY}. */
    public void logAssumedProxy(String part) {
        LOG.log(
                System.Logger.Level.INFO,
                part
                        + " applies forwarding headers, so rate limits take the socket's peer for one trusted proxy and read "
                        + header + " from the right. List any further proxies in rate-limit.trusted-proxies.");
    }

    /** Returns the name of the forwarding header. */
    public String header() {
        return header;
    }

    public boolean listsProxies() {
        return !trusted.isEmpty();
    }

    public boolean isListedProxy(String peerText) {
        TrustedProxies.Hop peer = trusted.hop(peerText);
        return peer != null && peer.trusted();
    }

    /** Returns a socket's IP address as text, which is empty if it has none. */
    public static String textOf(@Nullable SocketAddress peer) {
        return peer instanceof InetSocketAddress socket && socket.getAddress() != null
                ? socket.getAddress().getHostAddress()
                : "";
    }

    /** Returns where a request came from, given its peer and the lines of its forwarding header. */
    public RequestSource find(String peerText, Peer kind, List<String> lines) {
        TrustedProxies.Hop peer = requireNonNullElse(trusted.hop(peerText), TrustedProxies.Hop.UNKNOWN);
        boolean peerTrusted = kind == Peer.ASSUMED_PROXY || peer.trusted();
        boolean byServer = kind == Peer.FORWARDED_BY_SERVER;
        if (lines.isEmpty()) {
            return new RequestSource(peer.address(), peerTrusted || byServer, byServer, false);
        }
        if (!peerTrusted) {
            reportIgnored(peer.address());
            return new RequestSource(peer.address(), byServer, byServer, true);
        }
        TrustedProxies.End client = trusted.follow(peer.address(), header, lines);
        return new RequestSource(client.address(), true, true, client.mayBeProxy());
    }

    private void reportIgnored(Address peer) {
        if (reportedPublicPeer.get() && reportedPrivatePeer.get()) {
            return;
        }
        AtomicBoolean reported = peer.isPrivate() ? reportedPrivatePeer : reportedPublicPeer;
        if (!reported.get() && !reported.getAndSet(true)) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    "Ignoring " + header + " from " + peer.key() + ", which is not a trusted proxy, so all of its"
                            + " requests count as one client. If it is your proxy, add it to rate-limit.trusted-proxies. This is logged once.");
        }
    }
}
