package io.github.ratelimit.internal.webflux;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.RateLimitExceededException;
import io.github.ratelimit.internal.adapter.RefusedException;
import io.github.ratelimit.internal.http.HeaderLines;
import io.github.ratelimit.internal.http.RateLimitHeaders;
import io.github.ratelimit.internal.http.RefusalPages;
import io.github.ratelimit.internal.http.RefusalResponse;
import io.github.ratelimit.reactive.RefusalHandler;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.cors.reactive.CorsWebFilter;
import org.springframework.web.reactive.result.view.ViewResolver;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Writes every refusal of a WebFlux application, whether a filter, a route or an annotation made it. */
final class ExchangeRefusals {
    private static final String EXPOSE = HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS;

    private final RateLimitHeaders fields;
    private final FluxRoutes routes;
    private final FluxSecurity security;
    private final ApplicationContext context;
    private final RefusalPages pages;
    private final SingletonSupplier<RefusalHandler> body;
    private final SingletonSupplier<List<CorsWebFilter>> corsFilters;

    ExchangeRefusals(RateLimitHeaders fields, FluxRoutes routes, FluxSecurity security, ApplicationContext context) {
        this.fields = fields;
        this.routes = routes;
        this.security = security;
        this.context = context;
        // Now, as it reads files.
        this.pages = new RefusalPages(context);
        this.body = SingletonSupplier.of(
                () -> context.getBeanProvider(RefusalHandler.class).getIfAvailable(() -> this::writeDefaultBody));
        this.corsFilters = SingletonSupplier.of(() ->
                context.getBeanProvider(CorsWebFilter.class).orderedStream().toList());
    }

    void writeHead(ServerWebExchange exchange, RateLimitExceededException refusal) {
        ServerHttpResponse response = exchange.getResponse();
        HttpHeaders headers = response.getHeaders();
        // The permits that an earlier stage has shown have been given back.
        if (headers.getFirst(fields.firstField()) != null) {
            fields.names().forEach(name -> HeaderLines.remove(headers, name));
        }
        // A ResponseEntity has set these before its body was refused.
        HeaderLines.remove(headers, HttpHeaders.ETAG);
        HeaderLines.remove(headers, HttpHeaders.LAST_MODIFIED);
        response.setRawStatusCode(refusal.status());
        RefusalResponse.writeFields(refusal, headers::set);
        if (refusal instanceof RefusedException ours) {
            fields.write(ours.reports(), headers::set);
        }
        if (exchange.getRequest().getHeaders().getFirst(HttpHeaders.ORIGIN) != null) {
            applyCors(exchange);
            expose(headers);
        }
    }

    /** Lists the fields for cross-origin scripts. That grants nothing unless the application allows the origin. */
    void expose(HttpHeaders headers) {
        if (!HeaderLines.of(headers, EXPOSE).contains(fields.exposed())) {
            headers.add(EXPOSE, fields.exposed());
        }
    }

    /** Without the application's CORS headers, a browser hides the 429 from its script as a network error. */
    private void applyCors(ServerWebExchange exchange) {
        HttpHeaders headers = exchange.getResponse().getHeaders();
        if (headers.getFirst(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN) != null) {
            return;
        }
        ServerWebExchange trial = new ScratchExchange(exchange);
        Stream.concat(security.filtersFor(trial).stream(), corsFilters.obtain().stream())
                .filter(CorsWebFilter.class::isInstance)
                .forEach(filter -> Monos.now(Mono.defer(() -> filter.filter(trial, passed -> Mono.empty()))));
        if (trial.getResponse().getStatusCode() != null) {
            // A filter has rejected the origin.
            return;
        }
        boolean allowed = trial.getResponse().getHeaders().getFirst(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN) != null;
        (allowed ? trial : routes.tryOut(exchange)).getResponse().getHeaders().forEach(headers::put);
    }

    Mono<Void> writeBody(ServerWebExchange exchange, RateLimitExceededException refusal) {
        return body.obtain().handle(exchange, refusal);
    }

    private Mono<Void> writeDefaultBody(ServerWebExchange exchange, RateLimitExceededException refusal) {
        ServerHttpResponse response = exchange.getResponse();
        if (!RefusalPages.isBrowser(exchange.getRequest().getHeaders().getFirst(HttpHeaders.ACCEPT))) {
            byte[] problem = RefusalResponse.problemDocument(refusal).getBytes(UTF_8);
            return write(response, MediaType.APPLICATION_PROBLEM_JSON_VALUE, problem);
        }
        Mono<Void> file = Mono.defer(
                () -> response.isCommitted() ? Mono.empty() : write(response, RefusalPages.HTML, pages.file(refusal)));
        String view = pages.view(refusal);
        return view == null ? file : render(view, exchange, refusal).then(file);
    }

    private Mono<Void> render(String name, ServerWebExchange exchange, RateLimitExceededException refusal) {
        Locale locale = requireNonNullElse(exchange.getLocaleContext().getLocale(), Locale.getDefault());
        Map<String, Object> model =
                RefusalPages.model(refusal, exchange.getRequest().getPath().value());
        return Flux.fromStream(() -> context.getBeanProvider(ViewResolver.class).orderedStream())
                .concatMap(resolver -> resolver.resolveViewName(name, locale))
                .next()
                .flatMap(view -> view.render(model, MediaType.parseMediaType(RefusalPages.HTML), exchange))
                .doOnError(failure -> pages.onBrokenTemplate(name, failure))
                .onErrorComplete();
    }

    private static Mono<Void> write(ServerHttpResponse response, String type, byte[] bytes) {
        response.getHeaders().set(HttpHeaders.CONTENT_TYPE, type);
        response.getHeaders().setContentLength(bytes.length);
        return response.writeWith(
                Mono.fromSupplier(() -> response.bufferFactory().wrap(bytes)));
    }
}
