package io.github.ratelimit.autoconfigure;

import io.github.ratelimit.actuate.LiveChanges;
import io.github.ratelimit.actuate.RateLimitsEndpoint;
import io.github.ratelimit.actuate.StrayFields;
import io.github.ratelimit.config.EndpointAccess;
import io.github.ratelimit.config.RateLimitSettings;
import io.github.ratelimit.engine.Engine;
import io.github.ratelimit.method.MethodLimits;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Live changes, and the Actuator endpoint that shows the policies and makes those changes. */
@Configuration(proxyBeanMethods = false)
@Conditional(OnRateLimitEnabled.class)
final class EndpointConfiguration {

    @Bean
    LiveChanges rateLimitLiveChanges(
            RateLimitSettings settings, Engine engine, PolicyInstaller installer, MethodLimits methods) {
        return new LiveChanges(settings, engine, policy -> {
            installer.check(policy);
            methods.check(policy);
        });
    }

    /** Runs after the start-up checks, which judge the policies as configured, and before the first request. */
    @Bean
    SmartInitializingSingleton rateLimitLiveChangesStart(LiveChanges changes) {
        return changes::start;
    }

    @Configuration(proxyBeanMethods = false)
    @Conditional(OnRateLimitEnabled.class)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static class Actuator {

        @Bean
        @ConditionalOnAvailableEndpoint
        RateLimitsEndpoint rateLimitsEndpoint(Engine engine, LiveChanges changes, Environment environment) {
            return new RateLimitsEndpoint(engine, changes, EndpointAccess.allowsWrites(environment));
        }

        @Bean
        StrayFields rateLimitStrayFields() {
            return new StrayFields();
        }
    }
}
