package io.github.ratelimit.autoconfigure;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.actuate.MicrometerOverloadMeters;
import io.github.ratelimit.config.RateLimitProperties;
import io.github.ratelimit.config.RateLimitSettings;
import io.github.ratelimit.engine.Engine;
import io.github.ratelimit.engine.Limiter;
import io.github.ratelimit.overload.Overload;
import io.github.ratelimit.overload.OverloadMeters;
import io.github.ratelimit.policy.Policy;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The gates and circuit breakers of a servlet application. */
@Configuration(proxyBeanMethods = false)
final class OverloadConfiguration {

    @Bean
    Overload rateLimitOverload(
            RateLimitSettings settings,
            Engine engine,
            RateLimitClock clock,
            ObjectProvider<OverloadMeters> meters,
            ApplicationContext context) {
        RateLimitProperties properties = settings.properties();
        List<Policy> policies =
                engine.limiters().values().stream().map(Limiter::policy).toList();
        return settings.check(
                "overload",
                () -> new Overload(
                        properties.overload(),
                        properties.mode(),
                        policies,
                        MaxWaiting.of(properties, context),
                        clock,
                        meters.getIfAvailable(() -> OverloadMeters.NONE)));
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterRegistry.class)
    static class Metrics {

        @Bean
        OverloadMeters rateLimitOverloadMeters(ObjectProvider<MeterRegistry> registries) {
            MeterRegistry registry = registries.getIfUnique();
            return registry == null ? OverloadMeters.NONE : new MicrometerOverloadMeters(registry);
        }
    }
}
