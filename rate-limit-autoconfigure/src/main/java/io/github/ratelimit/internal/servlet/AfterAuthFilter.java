package io.github.ratelimit.internal.servlet;

import io.github.ratelimit.internal.adapter.RefusedException;
import io.github.ratelimit.internal.engine.Refusal;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** The inner filter: it runs the policies that need to know who signed in, and then the overload gate. */
public final class AfterAuthFilter implements Filter {

    private final WebLimits web;

    public AfterAuthFilter(WebLimits web) {
        this.web = web;
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        LimitedRequest limited = LimitedRequest.of(request);
        Refusal refusal = limited == null ? null : limited.admitAfterAuthentication((HttpServletRequest) request);
        if (refusal == null) {
            chain.doFilter(limited == null ? request : limited.forApplication((HttpServletRequest) request), response);
        } else {
            web.refusals.write(
                    (HttpServletRequest) request, (HttpServletResponse) response, new RefusedException(refusal));
        }
    }
}
