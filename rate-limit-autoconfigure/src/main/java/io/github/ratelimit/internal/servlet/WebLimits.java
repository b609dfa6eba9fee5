package io.github.ratelimit.internal.servlet;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.adapter.BlockingWaiter;
import io.github.ratelimit.internal.engine.Waiter;
import io.github.ratelimit.internal.http.RouteKeys;
import io.github.ratelimit.internal.http.WebRules;
import io.github.ratelimit.internal.support.Lazy;
import jakarta.servlet.http.HttpServletRequest;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** What all servlet requests share: the rules, and the parts that read requests and write answers. */
public final class WebLimits implements AutoCloseable {

    final WebRules rules;
    final Waiter waiter;
    final ApplicationContext context;
    final ClientAddresses addresses;
    final MvcRoutes mvc;
    final Lazy<RouteKeys> routeKeys = new Lazy<>(RouteKeys::new);
    final SingletonSupplier<Predicate<HttpServletRequest>> loginForms;
    final SuspendedRequests suspended = new SuspendedRequests();
    final ResponseHeaders headers;
    final RefusalWriter refusals;

    public WebLimits(WebRules rules, ClientAddresses addresses, ApplicationContext context) {
        this.rules = rules;
        this.waiter = new BlockingWaiter(rules.engine.clock(), true);
        this.context = context;
        this.addresses = addresses;
        this.mvc = new MvcRoutes(context);
        // Our filters are made before Spring Security's are.
        this.loginForms = SingletonSupplier.of(() -> SpringSecurity.loginForms(context));
        this.headers = new ResponseHeaders(rules.fields);
        this.refusals = new RefusalWriter(headers, new RefusalCors(context, mvc), context);
    }

    /** Returns the request that this thread is serving, or null. */
    public @Nullable ActiveRequest activeRequest() {
        if (!(RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes attributes)
                || attributes.getResponse() == null) {
            return null;
        }
        LimitedRequest limited = limitedRequest(attributes);
        return limited == null ? null : limited.atHandler(attributes.getRequest());
    }

    @Nullable
    LimitedRequest limitedRequest(ServletRequestAttributes attributes) {
        try {
            LimitedRequest limited =
                    (LimitedRequest) attributes.getAttribute(LimitedRequest.ATTRIBUTE, RequestAttributes.SCOPE_REQUEST);
            if (limited != null) {
                return limited;
            }
        } catch (IllegalStateException ended) {
            // The thread has outlived the request that it was handed.
            return null;
        }
        // No filter has seen it: a test without filters, or the management port.
        LimitedRequest unfiltered =
                new LimitedRequest(this, attributes.getRequest(), requireNonNull(attributes.getResponse()));
        attributes.registerDestructionCallback(
                LimitedRequest.ATTRIBUTE, () -> unfiltered.ending.complete(false), RequestAttributes.SCOPE_REQUEST);
        return unfiltered;
    }

    @Override
    public void close() {
        suspended.close();
    }
}
