package io.github.ratelimit.internal.boot;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.config.RateLimitProperties;
import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.engine.Limiter;
import io.github.ratelimit.internal.overload.Overload;
import io.github.ratelimit.internal.policy.Policy;
import io.github.ratelimit.internal.setup.MaxWaiting;
import io.github.ratelimit.internal.support.Meters;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The gates and circuit breakers of a web application. */
@ConditionalOnWebApplication
@Configuration(proxyBeanMethods = false)
final class OverloadConfiguration {

    @Bean
    Overload rateLimitOverload(
            RateLimitSettings settings,
            Engine engine,
            RateLimitClock clock,
            ObjectProvider<Meters> meters,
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
                        meters.getIfAvailable(() -> Meters.NONE)));
    }
}
