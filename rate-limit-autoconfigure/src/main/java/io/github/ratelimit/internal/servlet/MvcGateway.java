package io.github.ratelimit.internal.servlet;

import io.github.ratelimit.internal.adapter.RefusedException;
import io.github.ratelimit.internal.http.UpstreamFields;
import jakarta.servlet.http.HttpServletRequest;
import java.lang.ref.WeakReference;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.web.servlet.function.ServerResponse;

/** What the MVC flavour of Spring Cloud Gateway needs of a request. It does nothing while rate limiting is disabled. */
public final class MvcGateway {

    /** The request that this thread is passing on. Behind a circuit breaker that is not the container's thread. */
    private static final ThreadLocal<@Nullable WeakReference<LimitedRequest>> PROXIED = new ThreadLocal<>();

    private MvcGateway() {}

    /** Admits the request under its route's policy. Returns its refusal, or null. An exception would count against a circuit breaker. */
    public static @Nullable ServerResponse admit(
            HttpServletRequest request, String policy, Map<String, ?> pathVariables) {
        LimitedRequest limited = LimitedRequest.of(request);
        if (limited == null) {
            return null;
        }
        RefusedException refusal = RefusedException.await(
                limited.atHandler(request).admit(limited.web.rules.permitsOfRoute(policy, pathVariables)));
        if (refusal == null) {
            return null;
        }
        return ServerResponse.status(refusal.status()).build((refused, response) -> {
            limited.web.refusals.write(refused, response, refusal);
            return null;
        });
    }

    /** Notes the request whose upstream this thread is about to call, as the filter for the answer's headers is not told. */
    public static void onProxying(HttpServletRequest request) {
        PROXIED.set(new WeakReference<>(LimitedRequest.of(request)));
    }

    /** Moves the upstream's rate limit fields into the gateway's own, and returns its other headers. */
    public static HttpHeaders mergeFields(HttpHeaders upstream) {
        WeakReference<LimitedRequest> proxied = PROXIED.get();
        LimitedRequest limited = proxied == null ? null : proxied.get();
        return limited == null
                ? upstream
                : UpstreamFields.merge(limited.web.rules, limited.lease, upstream, limited.response::setHeader);
    }
}
