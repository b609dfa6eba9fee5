package io.github.ratelimit.internal.jdbc;

import static io.github.ratelimit.internal.policy.InvalidSettingException.require;

import io.github.ratelimit.RateLimitDataSource;
import io.github.ratelimit.internal.config.RateLimitProperties;
import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.policy.InvalidSettingException;
import io.github.ratelimit.internal.setup.SharedStores;
import io.github.ratelimit.internal.setup.StoreFactory;
import io.github.ratelimit.internal.store.MemoryBudget;
import io.github.ratelimit.internal.store.Store;
import io.github.ratelimit.internal.store.shared.StoreOptions;
import io.github.ratelimit.internal.support.Meters;
import java.util.Arrays;
import java.util.List;
import javax.sql.DataSource;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.beans.factory.NoUniqueBeanDefinitionException;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** The store for {@code rate-limit.store: jdbc}. */
@Configuration(proxyBeanMethods = false)
@Conditional(JdbcConfiguration.Chosen.class)
public final class JdbcConfiguration {

    /** Flyway, Liquibase and Spring Boot's SQL scripts run first, as any of them may create the table. */
    @Bean
    @DependsOnDatabaseInitialization
    StoreFactory rateLimitJdbcStoreFactory(
            RateLimitSettings settings, ConfigurableApplicationContext context, ObjectProvider<Meters> meters) {
        return clock -> {
            RateLimitProperties.Jdbc jdbc = settings.properties().jdbc();
            StoreOptions options = SharedStores.options(settings, jdbc, clock, context);
            MemoryBudget budget = SharedStores.budget(settings, context);
            return settings.check(
                    "store",
                    () -> JdbcRemote.openStore(
                            dataSource(context.getBeanFactory()),
                            options,
                            jdbc.initializeSchema(),
                            clock,
                            budget,
                            meters.getIfAvailable(() -> Meters.NONE)));
        };
    }

    private static DataSource dataSource(ConfigurableListableBeanFactory beans) {
        String name = dataSourceName(beans);
        // So the store is closed first, and can still deliver its last refunds.
        for (String store : beans.getBeanNamesForType(Store.class, true, false)) {
            beans.registerDependentBean(name, store);
        }
        return beans.getBean(name, DataSource.class);
    }

    private static String dataSourceName(ConfigurableListableBeanFactory beans) {
        List<String> marked = Arrays.stream(
                        BeanFactoryUtils.beanNamesForAnnotationIncludingAncestors(beans, RateLimitDataSource.class))
                .filter(name -> !ScopedProxyUtils.isScopedTarget(name))
                .toList();
        require(
                marked.size() <= 1,
                "",
                "The beans " + marked + " are all marked @RateLimitDataSource.",
                "Mark only one.");
        if (!marked.isEmpty()) {
            require(
                    beans.isTypeMatch(marked.get(0), DataSource.class),
                    "",
                    "The bean '" + marked.get(0) + "' is marked @RateLimitDataSource, but is no DataSource.",
                    "Move the annotation to a DataSource bean.");
            return marked.get(0);
        }
        try {
            return beans.resolveNamedBean(DataSource.class).getBeanName();
        } catch (NoUniqueBeanDefinitionException e) {
            throw new InvalidSettingException(
                    "",
                    "There are " + e.getNumberOfBeansFound() + " DataSource beans, and none is @Primary.",
                    "Mark the one for rate limits @RateLimitDataSource.");
        } catch (NoSuchBeanDefinitionException e) {
            throw new InvalidSettingException(
                    "",
                    "There is no DataSource bean.",
                    "Add the dependency org.springframework.boot:spring-boot-starter-jdbc and your database's driver, and set"
                            + " spring.datasource.url.");
        }
    }

    static final class Chosen implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return SharedStores.chosen(context.getEnvironment()) == RateLimitProperties.StoreType.JDBC;
        }
    }
}
