package io.github.ratelimit.internal.graphql;

import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.adapter.ForwardingCaller;
import io.github.ratelimit.internal.adapter.ProtocolCall;
import io.github.ratelimit.internal.engine.Credit;
import io.github.ratelimit.internal.engine.Lease;
import io.github.ratelimit.internal.engine.PermitRequest;
import io.github.ratelimit.internal.engine.Refusal;
import io.github.ratelimit.internal.engine.Stage;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.policy.KeyPart;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.dataloader.DataLoaderRegistry;
import org.jspecify.annotations.Nullable;

/** The caller of one GraphQL operation. Each field is a call with a lease of its own, so a refusal leaves the other fields alone. */
final class GraphQlCaller extends ForwardingCaller implements ProtocolCall {

    private final @Nullable Credit credit;

    private volatile @Nullable DataLoaderRegistry loaders;

    /** The request is that of this operation alone, so a WebSocket has none. */
    GraphQlCaller(Caller client, @Nullable ActiveRequest request) {
        super(client);
        this.credit = request == null ? null : new Credit(request.lease());
    }

    void useLoaders(DataLoaderRegistry registry) {
        loaders = registry;
    }

    @Override
    public CompletableFuture<@Nullable Refusal> admit(
            Lease lease, Method method, Caller caller, List<PermitRequest> permits) {
        Caller field = new AtField(caller, method);
        return credit == null ? lease.admit(Stage.METHOD, field, permits) : credit.admit(lease, field, permits);
    }

    /** GraphQL sends its batches once the fields of a level have returned. A load that joins one after that would wait for ever. */
    @Override
    public void onLateStart() {
        DataLoaderRegistry registry = loaders;
        if (registry != null) {
            registry.dispatchAll();
        }
    }

    /** All fields share one URL, so each method stands for a route of its own. */
    private static final class AtField extends ForwardingCaller {

        private final Method method;

        AtField(Caller caller, Method method) {
            super(caller);
            this.method = method;
        }

        @Override
        public @Nullable String value(KeyPart part) {
            return part.source() == KeyPart.Source.ENDPOINT ? name() : super.value(part);
        }

        @Override
        public Key route() {
            return new Key("route", name());
        }

        private String name() {
            return method.getDeclaringClass().getName() + "." + method.getName();
        }
    }
}
