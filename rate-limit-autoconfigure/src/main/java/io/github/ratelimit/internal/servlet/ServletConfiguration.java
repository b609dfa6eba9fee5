package io.github.ratelimit.internal.servlet;

import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.http.RequestSources;
import io.github.ratelimit.internal.http.WebRules;
import io.github.ratelimit.internal.overload.Overload;
import jakarta.servlet.DispatcherType;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.security.authentication.event.AbstractAuthenticationFailureEvent;
import org.springframework.web.servlet.HandlerExceptionResolver;

/** The two filters, and the hooks into Spring MVC and Spring Security. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
public final class ServletConfiguration {

    /** Spring Security's default, whose constant moved between Spring Boot 3.5 and 4. */
    private static final int SECURITY_FILTER_ORDER = -100;

    @Bean
    ClientAddresses rateLimitClientAddresses(RateLimitSettings settings, Engine engine, ApplicationContext context) {
        return settings.check(
                "",
                () -> new ClientAddresses(
                        RequestSources.of(settings.properties(), engine.addresses(), context.getEnvironment()),
                        context));
    }

    @Bean
    ApplicationListener<ContextRefreshedEvent> rateLimitProxyNotice(
            ClientAddresses addresses, ApplicationContext context) {
        return event -> {
            if (event.getApplicationContext() == context) {
                addresses.logImplicitTrust();
            }
        };
    }

    @Bean
    WebRules rateLimitWebRules(
            Engine engine, Overload overload, RateLimitSettings settings, ApplicationContext context) {
        return new WebRules(
                engine, overload, settings, context.getEnvironment(), () -> new MvcRoutes(context).routing());
    }

    @Bean
    WebLimits rateLimitWebLimits(WebRules rules, ClientAddresses addresses, ApplicationContext context) {
        return new WebLimits(rules, addresses, context);
    }

    @Bean
    ActiveRequest.Finder rateLimitActiveRequests(WebLimits web) {
        return web::activeRequest;
    }

    @Bean
    FilterRegistrationBean<BeforeAuthFilter> rateLimitBeforeAuthFilter(WebLimits web, Environment environment) {
        FilterRegistrationBean<BeforeAuthFilter> registration = new FilterRegistrationBean<>(new BeforeAuthFilter(web));
        int security = environment.getProperty("spring.security.filter.order", Integer.class, SECURITY_FILTER_ORDER);
        registration.setOrder(Math.max(security, Ordered.HIGHEST_PRECEDENCE + 1) - 1);
        registration.setDispatcherTypes(
                DispatcherType.REQUEST, DispatcherType.FORWARD, DispatcherType.ASYNC, DispatcherType.ERROR);
        return registration;
    }

    @Bean
    FilterRegistrationBean<AfterAuthFilter> rateLimitAfterAuthFilter(WebLimits web) {
        FilterRegistrationBean<AfterAuthFilter> registration = new FilterRegistrationBean<>(new AfterAuthFilter(web));
        // Last, so that an authentication filter of the application's own has run too.
        registration.setOrder(Ordered.LOWEST_PRECEDENCE);
        // A filter bean with no order has that precedence too, and would otherwise come after this one.
        registration.setMatchAfter(true);
        registration.setDispatcherTypes(DispatcherType.REQUEST, DispatcherType.FORWARD, DispatcherType.ASYNC);
        return registration;
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(HandlerExceptionResolver.class)
    static class Mvc {

        @Bean
        RefusalResolver rateLimitRefusalResolver(WebLimits web) {
            return new RefusalResolver(web);
        }

        @Bean
        HandlerObserver rateLimitHandlerObserver() {
            return new HandlerObserver();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(AbstractAuthenticationFailureEvent.class)
    static class Security {

        @Bean
        static SecurityEvents rateLimitSecurityEvents() {
            return new SecurityEvents();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = {"org.apache.catalina.Container", "org.springframework.boot.web.server.WebServerFactory"})
    static class Tomcat {

        @Bean
        TomcatPeers rateLimitTomcatPeers(ObjectProvider<ClientAddresses> addresses) {
            return new TomcatPeers(addresses::getObject);
        }
    }
}
