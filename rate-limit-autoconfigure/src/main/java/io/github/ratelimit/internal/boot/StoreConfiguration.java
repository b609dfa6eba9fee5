package io.github.ratelimit.internal.boot;

import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.internal.config.RateLimitProperties;
import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.engine.SystemClock;
import io.github.ratelimit.internal.setup.StoreFactory;
import io.github.ratelimit.internal.store.MemoryBudget;
import io.github.ratelimit.internal.store.Store;
import io.github.ratelimit.internal.store.memory.MemoryStore;
import io.github.ratelimit.internal.store.memory.QuotaFile;
import io.github.ratelimit.internal.store.shared.SharedStore;
import java.nio.file.Path;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.cloud.CloudPlatform;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** The clock, the memory budget and the store. */
@Configuration(proxyBeanMethods = false)
final class StoreConfiguration {

    @Bean
    MemoryBudget rateLimitMemoryBudget(RateLimitSettings settings) {
        RateLimitProperties.Local local = settings.properties().local();
        Long maxMemory = local.maxMemory() == null ? null : local.maxMemory().toBytes();
        return settings.check("local", () -> MemoryBudget.of(maxMemory, local.maxKeys(), local.maxQuotaKeys()));
    }

    @Bean
    @ConditionalOnMissingBean
    RateLimitClock rateLimitClock() {
        return new SystemClock();
    }

    @Bean
    Store rateLimitStore(
            RateLimitSettings settings,
            RateLimitClock clock,
            MemoryBudget budget,
            ObjectProvider<StoreFactory> other,
            Environment environment) {
        String file = settings.properties().local().quotaFile();
        boolean hasFile = file != null && !file.equalsIgnoreCase("none");
        StoreFactory chosen = other.getIfAvailable();
        if (chosen != null) {
            Store store = chosen.create(clock);
            if (hasFile && store instanceof SharedStore shared) {
                shared.keepDebtsBeside(Path.of(file));
            }
            return store;
        }
        if (settings.properties().store() == null && CloudPlatform.KUBERNETES.isActive(environment)) {
            System.getLogger(StoreConfiguration.class.getName())
                    .log(
                            System.Logger.Level.WARNING,
                            "Rate limits are counted in memory, so on Kubernetes each pod counts by itself."
                                    + " Set rate-limit.store to redis or jdbc to share them, or to local if this is what you want.");
        }

        return settings.check(
                "local.quota-file",
                () -> new MemoryStore(clock, budget, hasFile ? new QuotaFile(Path.of(file)) : null));
    }
}
