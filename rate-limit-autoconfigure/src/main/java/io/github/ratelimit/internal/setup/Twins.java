package io.github.ratelimit.internal.setup;

import io.github.ratelimit.KeyResolver;
import io.github.ratelimit.RefusalHandler;
import java.util.List;
import org.springframework.context.ApplicationContext;

/** An interface that applications implement, and its twin for WebFlux. A bean of the other stack's type would never be called. */
public record Twins(Class<?> forServlets, Class<?> forWebFlux) {

    public static final Twins KEY_RESOLVER =
            new Twins(KeyResolver.class, io.github.ratelimit.reactive.KeyResolver.class);
    public static final Twins REFUSAL_HANDLER =
            new Twins(RefusalHandler.class, io.github.ratelimit.reactive.RefusalHandler.class);

    public List<String> beans(ApplicationContext context) {
        return List.of(context.getBeanNamesForType(WebFluxApp.is(context) ? forWebFlux : forServlets, true, false));
    }

    public List<String> beansOfOtherStack(ApplicationContext context) {
        return List.of(context.getBeanNamesForType(WebFluxApp.is(context) ? forServlets : forWebFlux, true, false));
    }

    public String advice(ApplicationContext context) {
        return "In this application it must implement " + (WebFluxApp.is(context) ? forWebFlux : forServlets).getName()
                + ".";
    }
}
