package io.github.ratelimit.internal.webflux;

import io.github.ratelimit.internal.http.Gateways;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.policy.Policy;
import io.github.ratelimit.reactive.KeyResolver;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.springframework.http.codec.multipart.FormFieldPart;
import org.springframework.http.codec.multipart.Part;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.ServerWebInputException;
import reactor.core.publisher.Mono;

/** The parts of one request's keys that take time to get: the fields of its body, and the answers of key resolvers. */
final class LoadedKeys {

    private final LimitedExchange limited;
    private final Arrival arrival;
    private final Map<String, Optional<String>> resolved = new ConcurrentHashMap<>();

    private volatile MultiValueMap<String, String> form = new LinkedMultiValueMap<>(0);

    LoadedKeys(LimitedExchange limited, Arrival arrival) {
        this.limited = limited;
        this.arrival = arrival;
    }

    static boolean takesTime(KeyPart part) {
        return part.source() == KeyPart.Source.BEAN || part.source() == KeyPart.Source.PARAM;
    }

    /** Returns null if there is nothing to wait for. */
    @Nullable
    Mono<Void> load(KeyPart part, Policy policy) {
        if (part.source() == KeyPart.Source.BEAN) {
            return resolved.containsKey(part.name())
                    ? null
                    : resolve(part.name()).then();
        }
        Mono<MultiValueMap<String, String>> fields = readForm();
        // A body that cannot be read fails for the application too, whose error handling answers it.
        return fields == null
                ? null
                : fields.onErrorComplete()
                        .doOnNext(read -> {
                            form = read;
                            if (!policy.shadow()) {
                                requireOneValue(part.name());
                            }
                        })
                        .then();
    }

    private @Nullable Mono<MultiValueMap<String, String>> readForm() {
        ServerWebExchange exchange = limited.exchange();
        if (arrival.request instanceof RepeatableForm body) {
            body.keep(limited.web.mostFormBytes);
            return exchange.getFormData();
        }
        // An upload can be read only once, and a gateway must pass it on.
        boolean mayRead = RepeatableForm.hasType(arrival.request, "multipart/") && !Gateways.ON_WEBFLUX;
        return mayRead ? exchange.getMultipartData().map(LoadedKeys::textFields) : null;
    }

    private static MultiValueMap<String, String> textFields(MultiValueMap<String, Part> parts) {
        MultiValueMap<String, String> fields = new LinkedMultiValueMap<>();
        parts.forEach((name, each) -> each.stream()
                .filter(FormFieldPart.class::isInstance)
                .forEach(part -> fields.add(name, ((FormFieldPart) part).value())));
        return fields;
    }

    /** A handler's {@code @RequestParam} reads only the query, and a login only the form. So the other could be a decoy. */
    private void requireOneValue(String name) {
        String inQuery = query(name);
        String inForm = form.getFirst(name);
        if (inQuery != null && inForm != null && !inQuery.equals(inForm)) {
            throw new ServerWebInputException("The query and the form have different values for '" + name + "'.");
        }
    }

    private @Nullable String query(String name) {
        return limited.exchange().getRequest().getQueryParams().getFirst(name);
    }

    @Nullable
    String field(String name) {
        if (Gateways.ON_WEBFLUX) {
            return Gateways.onlyValue(
                    limited.exchange().getRequest().getQueryParams().getOrDefault(name, form.get(name)));
        }
        String inQuery = query(name);
        return inQuery != null ? inQuery : form.getFirst(name);
    }

    private Mono<Optional<String>> resolve(String bean) {
        return Mono.defer(() ->
                        limited.web.context.getBean(bean, KeyResolver.class).resolve(limited.exchange()))
                .doOnError(failure -> limited.web.rules.onKeyResolverFailure(bean, failure))
                .onErrorComplete()
                .singleOptional()
                .doOnNext(key -> resolved.put(bean, key));
    }

    /** A bean behind the handler has had nothing loaded for it. It gets the answer if the resolver has that at once. */
    @Nullable
    String resolved(String bean) {
        Optional<String> key = resolved.get(bean);
        key = key != null ? key : Monos.now(resolve(bean).contextWrite(limited.context()));
        if (key == null) {
            limited.web.rules.onKeyResolverFailure(bean, new TimeoutException());
            return null;
        }
        return key.orElse(null);
    }
}
