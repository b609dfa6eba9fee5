package io.github.ratelimit.internal.ai;

import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.method.MethodLimits;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import reactor.core.publisher.Hooks;

/** Brings the caller to the thread on which a tool or an advisor runs. Spring AI and MCP turn a tool's refusal into a tool error by themselves. */
@Configuration(proxyBeanMethods = false)
// Every use of Spring AI brings its template renderer, which this module's own tests do not have.
@ConditionalOnClass(name = {"org.springframework.ai.template.st.StTemplateRenderer", "reactor.core.publisher.Hooks"})
public final class AiConfiguration {

    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnClass(name = "org.springframework.web.servlet.DispatcherServlet")
    ServletCallers rateLimitServletCallers(
            MethodLimits methods, ActiveRequest.Finder requests, ApplicationContext context) {
        return new ServletCallers(methods, requests, context);
    }

    /**
     * On WebFlux the caller is in the Reactor context. A plain MCP tool or a blocking {@code call()} runs on a scheduler, which only
     * Reactor's automatic propagation brings a context to.
     */
    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @ConditionalOnProperty(name = "spring.reactor.context-propagation", havingValue = "auto", matchIfMissing = true)
    SmartInitializingSingleton rateLimitReactiveCallers(MethodLimits methods) {
        return () -> {
            if (methods.limitsBelowHandlers()) {
                Hooks.enableAutomaticContextPropagation();
            }
        };
    }
}
