package io.github.ratelimit.internal.servlet;

import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.internal.adapter.Causes;
import io.github.ratelimit.internal.adapter.RefusedException;
import io.github.ratelimit.internal.engine.Refusal;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** The outer filter: it opens each request's lease, runs the policies ahead of authentication, and closes it. */
public final class BeforeAuthFilter implements Filter {

    private final WebLimits web;

    public BeforeAuthFilter(WebLimits web) {
        this.web = web;
    }

    @Override
    public void doFilter(ServletRequest servletRequest, ServletResponse servletResponse, FilterChain chain)
            throws IOException, ServletException {
        HttpServletRequest request = (HttpServletRequest) servletRequest;
        HttpServletResponse response = (HttpServletResponse) servletResponse;
        LimitedRequest limited = LimitedRequest.of(request);
        DispatcherType dispatch = request.getDispatcherType();
        if (dispatch == DispatcherType.ERROR || (limited == null && dispatch == DispatcherType.ASYNC)) {
            if (limited != null) {
                // The container clears the headers after an exception.
                limited.writeHeaders();
            }
            chain.doFilter(request, response);
        } else if (limited != null && dispatch == DispatcherType.FORWARD) {
            admit(limited, request, response, chain);
        } else {
            serve(limited != null ? limited : new LimitedRequest(web, request, response), request, response, chain);
        }
    }

    private void serve(
            LimitedRequest limited, HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        boolean threw = true;
        try {
            admit(limited, request, response, chain);
            threw = false;
        } catch (IOException | ServletException | RuntimeException e) {
            // From an annotated bean that a filter called, or a servlet that is not Spring MVC's.
            RateLimitExceededException refusal = Causes.refusalIn(e);
            if (refusal == null || response.isCommitted()) {
                limited.ending.onFailure(e);
                throw e;
            }
            web.refusals.write(request, response, refusal);
            threw = false;
        } finally {
            limited.ending.onDispatchEnded(request, threw);
        }
    }

    private void admit(
            LimitedRequest limited, HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        limited.ending.onDispatch();
        Refusal refusal = limited.admitBeforeAuthentication(request);
        if (refusal == null) {
            chain.doFilter(limited.forApplication(request), limited.forApplication(response));
        } else {
            web.refusals.write(request, response, new RefusedException(refusal));
        }
    }
}
