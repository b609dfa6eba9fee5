package io.github.ratelimit.internal.redis;

import static io.github.ratelimit.internal.policy.InvalidSettingException.require;
import static java.util.Objects.requireNonNull;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.config.RateLimitProperties;
import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.setup.SharedStores;
import io.github.ratelimit.internal.setup.StoreFactory;
import io.github.ratelimit.internal.store.MemoryBudget;
import io.github.ratelimit.internal.store.Store;
import io.github.ratelimit.internal.store.shared.StoreOptions;
import io.github.ratelimit.internal.support.Meters;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;

/** The store for {@code rate-limit.store: redis}. */
@Configuration(proxyBeanMethods = false)
@Conditional(RedisConfiguration.Chosen.class)
public final class RedisConfiguration {

    private static final System.Logger LOG = System.getLogger(RedisConfiguration.class.getName());
    private static final String CONNECTION_FACTORY = "org.springframework.data.redis.connection.RedisConnectionFactory";
    private static final String ADD_STARTER =
            "Add the dependency org.springframework.boot:spring-boot-starter-data-redis";

    /**
     * Supplies a factory rather than the store itself, so that there is one {@link Store} bean with or without Redis.
     */
    @Bean
    StoreFactory rateLimitRedisStoreFactory(
            RateLimitSettings settings, ApplicationContext context, ObjectProvider<Meters> meters) {
        return clock -> {
            settings.verify(
                    "store",
                    () -> require(
                            ClassUtils.isPresent(CONNECTION_FACTORY, context.getClassLoader()),
                            "",
                            "Spring Data Redis is not on the class path.",
                            ADD_STARTER + "."));
            return Connected.store(settings, clock, context, meters.getIfAvailable(() -> Meters.NONE));
        };
    }

    /** A separate class, so that Spring Data Redis is loaded only after its presence has been checked. */
    private static final class Connected {

        static Store store(
                RateLimitSettings settings, RateLimitClock clock, ApplicationContext context, Meters meters) {
            MemoryBudget budget = SharedStores.budget(settings, context);
            StoreOptions options =
                    SharedStores.options(settings, settings.properties().redis(), clock, context);
            Store store = RedisRemote.openStore(
                    settings.check("store", () -> connectionFactory(context)), options, clock, budget, meters);

            noteBootsHealthCheck(context);
            return store;
        }

        private static RedisConnectionFactory connectionFactory(ApplicationContext context) {
            RedisConnectionFactory factory =
                    context.getBeanProvider(RedisConnectionFactory.class).getIfUnique();
            int beans = context.getBeanNamesForType(RedisConnectionFactory.class).length;
            require(
                    factory != null || beans > 0,
                    "",
                    "There is no RedisConnectionFactory bean.",
                    ADD_STARTER + ", or declare such a bean.");
            require(
                    factory != null,
                    "",
                    "There are " + beans + " RedisConnectionFactory beans.",
                    "Mark the one for rate limits @Primary.");
            return requireNonNull(factory);
        }
    }

    private static void noteBootsHealthCheck(ApplicationContext context) {
        if (context.containsBean("redisHealthContributor")
                && !context.getEnvironment().containsProperty("management.health.redis.enabled")) {
            LOG.log(
                    System.Logger.Level.INFO,
                    "Spring Boot's own Redis check turns /actuator/health DOWN while Redis is away,"
                            + " though rate limits go on. If nothing else needs Redis, set management.health.redis.enabled=false.");
        }
    }

    static final class Chosen implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return SharedStores.chosen(context.getEnvironment()) == RateLimitProperties.StoreType.REDIS;
        }
    }
}
