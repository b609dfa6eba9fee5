package io.github.ratelimit.internal.webflux;

import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Lets a WebFlux controller take a {@code RateLimitContext} argument, which must work even while rate limiting is disabled. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
public final class FluxArgumentsConfiguration {

    @Bean
    ContextArguments rateLimitContextArguments() {
        return new ContextArguments();
    }
}
