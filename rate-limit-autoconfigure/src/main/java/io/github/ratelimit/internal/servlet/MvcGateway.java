package io.github.ratelimit.internal.servlet;

import io.github.ratelimit.internal.adapter.RefusedException;
import io.github.ratelimit.internal.http.UpstreamFields;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Map;
import org.springframework.http.HttpHeaders;

/** What the MVC flavour of Spring Cloud Gateway needs of a request. It does nothing while rate limiting is disabled. */
public final class MvcGateway {

    private MvcGateway() {}

    /** Admits the request under its route's policy, or throws the refusal. */
    public static void admit(HttpServletRequest request, String policy, Map<String, ?> pathVariables) {
        LimitedRequest limited = LimitedRequest.of(request);
        RefusedException refusal = limited == null
                ? null
                : RefusedException.await(
                        limited.atHandler(request).admit(limited.web.rules.permitsOfRoute(policy, pathVariables)));
        if (refusal != null) {
            throw refusal;
        }
    }

    /** Moves the upstream's rate limit fields into those of this thread's request, and returns its other headers. */
    public static HttpHeaders mergeFields(HttpHeaders upstream) {
        LimitedRequest limited = LimitedRequest.ofThisThread();
        return limited == null
                ? upstream
                : UpstreamFields.merge(limited.web.rules, limited.lease, upstream, limited.response::setHeader);
    }
}
