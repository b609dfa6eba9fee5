package io.github.ratelimit.internal.redis;

import static io.github.ratelimit.internal.policy.InvalidSettingException.require;
import static java.util.Objects.requireNonNull;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.config.RateLimitProperties;
import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.engine.SystemClock;
import io.github.ratelimit.internal.policy.Names;
import io.github.ratelimit.internal.setup.StoreFactory;
import io.github.ratelimit.internal.store.MemoryBudget;
import io.github.ratelimit.internal.store.Store;
import io.github.ratelimit.internal.store.shared.SharedStore;
import io.github.ratelimit.internal.store.shared.StoreOptions;
import io.github.ratelimit.internal.support.Meters;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** The store for {@code rate-limit.store: redis}, with its meters and its health indicator. */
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

    /**
     * Spring creates a factory bean early to learn its type, so this one looks up the store only when health is asked
     * for.
     */
    @Bean
    @Conditional(HealthWanted.class)
    static RedisHealth rateLimitHealthIndicator(ApplicationContext context) {
        return new RedisHealth(
                RedisHealth.indicatorType(context.getClassLoader()).orElseThrow(),
                () -> (SharedStore) context.getBean(Store.class));
    }

    /** A separate class, so that Spring Data Redis is loaded only after its presence has been checked. */
    private static final class Connected {

        static Store store(
                RateLimitSettings settings, RateLimitClock clock, ApplicationContext context, Meters meters) {
            RateLimitProperties.Redis redis = settings.properties().redis();
            MemoryBudget budget = settings.check("local", context.getBean(MemoryBudget.class)::forSharedStore);
            String namespace = settings.check("store", () -> namespace(redis, context.getEnvironment()));
            Store store = RedisRemote.openStore(
                    settings.check("store", () -> connectionFactory(context)),
                    new StoreOptions(namespace, redis.secret(), redis.timeout(), clock instanceof SystemClock),
                    clock,
                    budget,
                    meters);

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

    private static String namespace(RateLimitProperties.Redis redis, Environment environment) {
        String namespace =
                redis.namespace() != null ? redis.namespace() : environment.getProperty("spring.application.name", "");
        require(
                StringUtils.hasText(namespace),
                "",
                "Nothing keeps this application's counts apart from others' in the same Redis.",
                "Add 'spring.application.name: my-app', or 'rate-limit.redis.namespace: my-app'.");
        return namespace.strip();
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

    /** Matches {@code rate-limit.store: redis}, however the settings allow it to be written. */
    public static final class Chosen implements Condition {

        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return isChosen(context.getEnvironment());
        }

        public static boolean isChosen(Environment environment) {
            String store = Binder.get(environment)
                    .bind("rate-limit.store", String.class)
                    .orElse("");
            return Names.same("redis", StringUtils.trimAllWhitespace(requireNonNull(store)));
        }
    }

    /** Matches if the application has health indicators, and has not turned this one off. */
    static final class HealthWanted implements Condition {

        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            Environment environment = context.getEnvironment();
            boolean byDefault = environment.getProperty("management.health.defaults.enabled", Boolean.class, true);
            return environment.getProperty("management.health.ratelimit.enabled", Boolean.class, byDefault)
                    && RedisHealth.indicatorType(context.getClassLoader()).isPresent();
        }
    }
}
