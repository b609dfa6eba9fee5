package io.github.ratelimit.internal.servlet;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.RefusalHandler;
import io.github.ratelimit.internal.http.RefusalPages;
import io.github.ratelimit.internal.http.RefusalResponse;
import io.github.ratelimit.internal.support.Lazy;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.servlet.View;
import org.springframework.web.servlet.ViewResolver;

/** Writes a page for a browser, and a problem document for any other caller. */
final class DefaultRefusalBody implements RefusalHandler {

    private final ApplicationContext context;
    private final Lazy<RefusalPages> pages;

    DefaultRefusalBody(ApplicationContext context) {
        this.context = context;
        this.pages = new Lazy<>(() -> new RefusalPages(context));
    }

    @Override
    public void handle(HttpServletRequest request, HttpServletResponse response, RateLimitExceededException refusal)
            throws IOException {
        if (!RefusalPages.isBrowser(request.getHeader(HttpHeaders.ACCEPT))) {
            byte[] problem = RefusalResponse.problemDocument(refusal).getBytes(UTF_8);
            write(response, MediaType.APPLICATION_PROBLEM_JSON_VALUE, problem);
            return;
        }
        String view = pages.get().view(refusal);
        if (view == null || !render(view, request, response, refusal)) {
            write(response, RefusalPages.HTML, pages.get().file(refusal));
        }
    }

    /** Returns false if the response is still to be written. */
    private boolean render(
            String name, HttpServletRequest request, HttpServletResponse response, RateLimitExceededException refusal) {
        RequestAttributes before = RequestContextHolder.getRequestAttributes();
        try {
            // Spring MVC's view resolver chooses by the thread's request.
            RequestContextHolder.setRequestAttributes(new ServletRequestAttributes(request, response));
            for (ViewResolver resolver :
                    context.getBeanProvider(ViewResolver.class).orderedStream().toList()) {
                View view = resolver.resolveViewName(name, request.getLocale());
                if (view != null) {
                    view.render(RefusalPages.model(refusal, request.getRequestURI()), request, response);
                    return true;
                }
            }
        } catch (Exception e) {
            pages.get().onBrokenTemplate(name, e);
        } finally {
            RequestContextHolder.setRequestAttributes(before);
        }
        if (!response.isCommitted()) {
            response.resetBuffer();
        }
        return response.isCommitted();
    }

    private static void write(HttpServletResponse response, String type, byte[] body) throws IOException {
        response.setContentType(type);
        try {
            ServletOutputStream stream = response.getOutputStream();
            response.setContentLength(body.length);
            stream.write(body);
        } catch (IllegalStateException writerInUse) {
            response.getWriter().write(new String(body, UTF_8));
        }
    }
}
