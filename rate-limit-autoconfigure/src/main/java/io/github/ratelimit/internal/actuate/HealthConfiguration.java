package io.github.ratelimit.internal.actuate;

import io.github.ratelimit.internal.config.RateLimitProperties.StoreType;
import io.github.ratelimit.internal.setup.SharedStores;
import io.github.ratelimit.internal.store.Store;
import io.github.ratelimit.internal.store.shared.SharedStore;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** The health component {@code rateLimit}, for a shared store. */
@Configuration(proxyBeanMethods = false)
@Conditional(HealthConfiguration.Wanted.class)
public final class HealthConfiguration {

    /** Spring creates a factory bean early to learn its type, so this one looks up the store only when health is asked for. */
    @Bean
    static StoreHealth rateLimitHealthIndicator(ApplicationContext context) {
        return new StoreHealth(
                StoreHealth.indicatorType(context.getClassLoader()).orElseThrow(),
                SharedStores.chosen(context.getEnvironment()).word(),
                () -> (SharedStore) context.getBean(Store.class));
    }

    /** Matches if the store is shared, and the application has health indicators and has not turned this one off. */
    static final class Wanted implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            Environment environment = context.getEnvironment();
            boolean byDefault = environment.getProperty("management.health.defaults.enabled", Boolean.class, true);
            return SharedStores.chosen(environment) != StoreType.LOCAL
                    && environment.getProperty("management.health.ratelimit.enabled", Boolean.class, byDefault)
                    && StoreHealth.indicatorType(context.getClassLoader()).isPresent();
        }
    }
}
