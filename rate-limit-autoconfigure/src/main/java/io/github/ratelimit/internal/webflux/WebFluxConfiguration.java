package io.github.ratelimit.internal.webflux;

import static java.util.Objects.requireNonNull;

import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.http.RequestSources;
import io.github.ratelimit.internal.http.WebRules;
import io.github.ratelimit.internal.method.MethodLimits;
import io.github.ratelimit.internal.overload.Overload;
import io.github.ratelimit.internal.servlet.TomcatPeers;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.http.server.reactive.HttpHandlerDecoratorFactory;
import org.springframework.web.reactive.HandlerAdapter;

/** The two filters, and the hooks into WebFlux and reactive Spring Security. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
public final class WebFluxConfiguration {

    @Bean
    Servers rateLimitServers(RateLimitSettings settings, Engine engine, ApplicationContext context) {
        return settings.check(
                "",
                () -> new Servers(
                        RequestSources.of(settings.properties(), engine.addresses(), context.getEnvironment()),
                        context));
    }

    @Bean
    FluxRoutes rateLimitFluxRoutes(ApplicationContext context) {
        return new FluxRoutes(context);
    }

    @Bean
    WebRules rateLimitWebRules(
            Engine engine, Overload overload, RateLimitSettings settings, FluxRoutes routes, Environment environment) {
        return new WebRules(engine, overload, settings, environment, routes::routing);
    }

    @Bean
    FluxLimits rateLimitFluxLimits(WebRules rules, Servers servers, FluxRoutes routes, ApplicationContext context) {
        return new FluxLimits(rules, servers, routes, context);
    }

    @Bean
    HttpHandlerDecoratorFactory rateLimitArrivals(Servers servers) {
        return handler -> Arrival.watch(handler, servers.sources.header());
    }

    @Bean
    OuterWebFilter rateLimitBeforeAuthFilter(FluxLimits web) {
        return new OuterWebFilter(web);
    }

    @Bean
    InnerWebFilter rateLimitAfterAuthFilter() {
        return new InnerWebFilter();
    }

    @Bean
    static ControllerHooks rateLimitControllerHooks(BeanFactory beans) {
        return new ControllerHooks(() -> beans.getBean(MethodLimits.class));
    }

    @Bean
    HandlerCalls rateLimitHandlerCalls(ObjectProvider<HandlerAdapter> adapters, ControllerHooks controllers) {
        return new HandlerCalls(adapters, controllers);
    }

    @Bean
    CallerPropagation rateLimitCallerPropagation(MethodLimits methods, Environment environment) {
        return new CallerPropagation(methods, environment);
    }

    @Bean
    SmartInitializingSingleton rateLimitWebFluxStart(FluxLimits web) {
        return () -> {
            web.security.watchLogins();
            if (web.servers.mayTrustProxies()) {
                web.servers.sources.logAssumedProxy("Spring Boot");
            }
        };
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = {"org.apache.catalina.Container", "org.springframework.boot.web.server.WebServerFactory"})
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static class Tomcat {
        @Bean
        TomcatPeers rateLimitTomcatPeers(ObjectProvider<Servers> servers) {
            return new TomcatPeers(() -> requireNonNull(servers.getObject().containers));
        }
    }
}
