package io.github.ratelimit.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.RateLimitExceededException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.template.TemplateAvailabilityProviders;
import org.springframework.boot.autoconfigure.web.WebProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.core.io.Resource;
import org.springframework.http.HttpStatus;
import org.springframework.http.InvalidMediaTypeException;
import org.springframework.http.MediaType;
import org.springframework.util.InvalidMimeTypeException;
import org.springframework.util.MimeTypeUtils;
import org.springframework.web.util.HtmlUtils;

/**
 * What a refused browser is shown: the application's own error page for the status, from where Spring Boot looks for one, or
 * else a plain page. An error dispatch would find the same page, but Spring Security may answer that with its login form.
 */
public final class RefusalPages {
    private static final System.Logger LOG = System.getLogger(RefusalPages.class.getName());

    public static final String HTML = "text/html;charset=UTF-8";

    /** An application's page, which is either a template or a static file. */
    @SuppressWarnings("ArrayRecordComponent") // Pages are never compared.
    private record Page(@Nullable String view, byte @Nullable [] file) {
        static final Page NONE = new Page(null, null);
    }

    private final Map<Integer, Page> byStatus = new HashMap<>();
    private final AtomicBoolean reportedBrokenTemplate = new AtomicBoolean();

    /** Finds the application's pages, and reads the static ones. */
    public RefusalPages(ApplicationContext context) {
        TemplateAvailabilityProviders templates = new TemplateAvailabilityProviders(context);
        String[] locations = Binder.get(context.getEnvironment())
                .bindOrCreate("spring.web.resources", WebProperties.Resources.class)
                .getStaticLocations();
        for (int status : List.of(403, 429, 503)) {
            Page exact = find("error/" + status, templates, locations, context);
            byStatus.put(
                    status,
                    exact != null
                            ? exact
                            : requireNonNullElse(
                                    find("error/" + status / 100 + "xx", templates, locations, context), Page.NONE));
        }
    }

    private static @Nullable Page find(
            String name, TemplateAvailabilityProviders templates, String[] locations, ApplicationContext context) {
        if (templates.getProvider(name, context) != null) {
            return new Page(name, null);
        }
        try {
            for (String location : locations) {
                Resource file = context.getResource(location + name + ".html");
                if (file.exists()) {
                    return new Page(null, file.getContentAsByteArray());
                }
            }
            return null;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns whether an {@code Accept} header puts HTML ahead of JSON. */
    public static boolean isBrowser(@Nullable String accept) {
        if (accept == null || !accept.contains(MediaType.TEXT_HTML_VALUE)) {
            return false;
        }
        try {
            List<MediaType> types = MediaType.parseMediaTypes(accept);
            MimeTypeUtils.sortBySpecificity(types);
            return types.stream()
                    .filter(type -> type.getQualityValue() > 0)
                    .filter(type -> type.isCompatibleWith(MediaType.TEXT_HTML)
                            || type.isCompatibleWith(MediaType.APPLICATION_JSON)
                            || type.isCompatibleWith(MediaType.APPLICATION_PROBLEM_JSON))
                    .findFirst()
                    .filter(MediaType.TEXT_HTML::equalsTypeAndSubtype)
                    .isPresent();
        } catch (InvalidMediaTypeException | InvalidMimeTypeException malformed) {
            return false;
        }
    }

    /** Returns the name of the application's template for a refusal, or null. */
    public @Nullable String view(RateLimitExceededException refusal) {
        return byStatus.getOrDefault(refusal.status(), Page.NONE).view();
    }

    /** A template that cannot be rendered must not turn the refusal into an error. */
    public void onBrokenTemplate(String view, Throwable failure) {
        if (!reportedBrokenTemplate.getAndSet(true)) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    "The template " + view + " failed, so refused browsers get a plain page. This is logged once.",
                    failure);
        }
    }

    /** Returns what a template can show, under the names of Spring Boot's error attributes. */
    @SuppressWarnings("JavaUtilDate") // The type that error pages expect.
    public static Map<String, Object> model(RateLimitExceededException refusal, String path) {
        return Map.of(
                "timestamp", new Date(),
                "status", refusal.status(),
                "error", title(refusal),
                "message", String.valueOf(refusal.getMessage()),
                "path", path);
    }

    /** Returns the application's static page for a refusal, or else the plain one. */
    public byte[] file(RateLimitExceededException refusal) {
        byte[] own = byStatus.getOrDefault(refusal.status(), Page.NONE).file();
        if (own != null) {
            return own;
        }
        return ("<!DOCTYPE html>\n<html lang=\"en\">\n<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>"
                        + title(refusal) + "</title>\n<h1>" + title(refusal) + "</h1>\n<p>"
                        + HtmlUtils.htmlEscape(String.valueOf(refusal.getMessage()), UTF_8.name()) + "</p>\n</html>\n")
                .getBytes(UTF_8);
    }

    private static String title(RateLimitExceededException refusal) {
        return HttpStatus.valueOf(refusal.status()).getReasonPhrase();
    }
}
