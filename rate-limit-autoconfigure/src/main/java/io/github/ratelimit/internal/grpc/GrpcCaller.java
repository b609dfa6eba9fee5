package io.github.ratelimit.internal.grpc;

import io.github.ratelimit.internal.adapter.ProtocolCall;
import io.github.ratelimit.internal.config.RateLimitProperties;
import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.engine.PermitRequest;
import io.github.ratelimit.internal.engine.Refusal;
import io.github.ratelimit.internal.http.HeaderCaller;
import io.github.ratelimit.internal.http.RequestSource;
import io.github.ratelimit.internal.http.RequestSources;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.security.Users;
import io.grpc.Context;
import io.grpc.Grpc;
import io.grpc.Metadata;
import java.lang.reflect.Method;
import java.security.Principal;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;
import org.springframework.util.CollectionUtils;

/** Reads key parts from a call's peer and metadata. A part that only HTTP has is missing, and so falls back to the address. */
final class GrpcCaller extends HeaderCaller implements ProtocolCall {

    /** gRPC carries its context to a service's callbacks and coroutines, which a thread-local would not reach. */
    static final Context.Key<GrpcCaller> CURRENT = Context.key("rate-limit-caller");

    private final WatchedCall<?, ?> call;
    private final Metadata metadata;
    private final RequestSources sources;
    private volatile @Nullable RequestSource source;
    private volatile @Nullable Principal user;

    GrpcCaller(WatchedCall<?, ?> call, Metadata metadata, RequestSources sources, RateLimitProperties properties) {
        super(properties);
        this.call = call;
        this.metadata = metadata;
        this.sources = sources;
    }

    /** Returns the user, and keeps it for threads that have no security context. */
    @Override
    protected @Nullable Principal principal() {
        if (user == null) {
            user = Users.ofThisThread();
        }
        return user;
    }

    @Override
    protected @Nullable String ownValue(KeyPart part) {
        return part.source() == KeyPart.Source.ENDPOINT
                ? call.getMethodDescriptor().getFullMethodName()
                : null;
    }

    /** Of several values it is the last, which {@link Metadata#get} shows to the service that checks a credential. */
    @Override
    protected @Nullable String header(String name) {
        return CollectionUtils.lastElement(headerLines(name));
    }

    @Override
    protected List<String> headerLines(String name) {
        Iterable<String> values;
        try {
            values = metadata.getAll(Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER));
        } catch (IllegalArgumentException notForText) {
            return List.of();
        }
        List<String> lines = new ArrayList<>(1);
        if (values != null) {
            values.forEach(lines::add);
        }
        return lines;
    }

    @Override
    protected RequestSource source() {
        RequestSource found = source;
        if (found == null) {
            String peer = RequestSources.textOf(call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR));
            found = sources.find(peer, RequestSources.Peer.SOCKET, headerLines(sources.header()));
            source = found;
        }
        return found;
    }

    @Override
    public boolean mayBeProxied() {
        return source().mayBeProxied(this::header);
    }

    @Override
    public boolean hasRole(String role) {
        return Users.hasRole(principal(), role);
    }

    @Override
    public boolean isAuthenticatedBy(KeyPart credential) {
        // A client certificate may have authenticated the call, and must not vouch for any key that came along.
        return !showsCertificate() && super.isAuthenticatedBy(credential);
    }

    private boolean showsCertificate() {
        SSLSession tls = call.getAttributes().get(Grpc.TRANSPORT_ATTR_SSL_SESSION);
        try {
            return tls != null && tls.getPeerCertificates().length > 0;
        } catch (SSLPeerUnverifiedException none) {
            return false;
        }
    }

    @Override
    public Key route() {
        return new Key("route", call.getMethodDescriptor().getFullMethodName());
    }

    @Override
    public CompletableFuture<@Nullable Refusal> admit(
            Lease lease, Method method, Caller caller, List<PermitRequest> permits) {
        call.adopt(lease);
        CompletableFuture<@Nullable Refusal> admission = ProtocolCall.super.admit(lease, method, caller, permits);
        if (admission.isDone() && call.isCancelled()) {
            // gRPC holds back onCancel while the call's thread is busy, as it is during a wait.
            lease.cancel();
            return admission.thenCompose(refusal -> refusal == null ? Lease.ENDED : admission);
        }
        return admission;
    }

    @Override
    public void end(Lease lease, boolean answered) {
        if (!call.holds(lease)) {
            ProtocolCall.super.end(lease, answered);
        }
    }
}
