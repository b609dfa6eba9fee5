package io.github.ratelimit.internal.openapi;

import io.github.ratelimit.internal.http.WebRules;
import io.github.ratelimit.internal.method.MethodLimits;
import io.github.ratelimit.internal.setup.Twins;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.servlet.mvc.method.RequestMappingInfoHandlerMapping;

/** The customizer that writes the limits into springdoc's documents. */
@Configuration(proxyBeanMethods = false)
public final class OpenApiConfiguration {

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnClass(name = "org.springdoc.webmvc.api.OpenApiResource")
    static class Mvc {
        @Bean
        LimitsCustomizer rateLimitOpenApiCustomizer(WebRules web, MethodLimits methods, ApplicationContext context) {
            LimitFinder finder = new LimitFinder(
                    web.engine,
                    new Enforcement(web, methods),
                    path -> context.getBeanProvider(RequestMappingInfoHandlerMapping.class).stream()
                            .flatMap(mapping -> mapping.getHandlerMethods().keySet().stream())
                            .filter(route -> route.getDirectPaths().contains(path))
                            .map(route -> route.getMethodsCondition().getMethods()),
                    context.getEnvironment().getProperty("spring.mvc.servlet.path", ""));
            return customizer(web, finder, context);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @ConditionalOnClass(name = "org.springdoc.webflux.api.OpenApiResource")
    static class WebFlux {
        @Bean
        LimitsCustomizer rateLimitOpenApiCustomizer(WebRules web, MethodLimits methods, ApplicationContext context) {
            LimitFinder finder = new LimitFinder(
                    web.engine,
                    new Enforcement(web, methods),
                    path -> context
                            .getBeanProvider(
                                    org.springframework.web.reactive.result.method.RequestMappingInfoHandlerMapping
                                            .class)
                            .stream()
                            .flatMap(mapping -> mapping.getHandlerMethods().keySet().stream())
                            .filter(route -> route.getDirectPaths().contains(path))
                            .map(route -> route.getMethodsCondition().getMethods()),
                    "");
            return customizer(web, finder, context);
        }
    }

    private static LimitsCustomizer customizer(WebRules web, LimitFinder finder, ApplicationContext context) {
        return new LimitsCustomizer(
                web.engine,
                finder,
                new ResponseDocs(
                        web.fields.names(), Twins.REFUSAL_HANDLER.beans(context).isEmpty()));
    }
}
