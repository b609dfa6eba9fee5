package io.github.ratelimit.internal.servlet;

import io.github.ratelimit.internal.http.ForwardingHeader;
import org.springframework.context.ApplicationContext;
import org.springframework.web.filter.ForwardedHeaderFilter;

/** Whether the application trusts a proxy in another way than by {@code rate-limit.trusted-proxies}. */
public final class ProxyHeaders {

    private ProxyHeaders() {}

    public static boolean mayBeHandled(ApplicationContext context) {
        return ForwardingHeader.isHandledByBoot(context.getEnvironment())
                || !Filters.ofType(context, ForwardedHeaderFilter.class).isEmpty();
    }
}
