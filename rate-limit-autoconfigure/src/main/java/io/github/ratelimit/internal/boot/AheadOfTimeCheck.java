package io.github.ratelimit.internal.boot;

import io.github.ratelimit.internal.config.ConfigurationMistake;
import io.github.ratelimit.internal.config.RateLimitProperties.StoreType;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.jdbc.JdbcConfiguration;
import io.github.ratelimit.internal.redis.RedisConfiguration;
import io.github.ratelimit.internal.setup.SharedStores;
import org.springframework.aot.AotDetector;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;

/**
 * Stops start-up if the settings ask for other beans than ahead-of-time processing chose at build time. Otherwise an
 * application that was told to use Redis or a database would silently count in memory.
 */
public final class AheadOfTimeCheck implements SmartInitializingSingleton {

    private final ApplicationContext context;

    AheadOfTimeCheck(ApplicationContext context) {
        this.context = context;
    }

    @Override
    public void afterSingletonsInstantiated() {
        if (AotDetector.useGeneratedArtifacts()) {
            boolean enabled = OnRateLimitEnabled.isEnabled(context.getEnvironment());
            compare("rate-limit.enabled", String.valueOf(has(Engine.class)), String.valueOf(enabled));
            if (enabled) {
                compare(
                        "rate-limit.store",
                        builtStore().word(),
                        SharedStores.chosen(context.getEnvironment()).word());
            }
        }
    }

    private StoreType builtStore() {
        if (has(RedisConfiguration.class)) {
            return StoreType.REDIS;
        }
        return has(JdbcConfiguration.class) ? StoreType.JDBC : StoreType.LOCAL;
    }

    private boolean has(Class<?> type) {
        return context.getBeanNamesForType(type, true, false).length > 0;
    }

    private static void compare(String property, String built, String asked) {
        if (!built.equals(asked)) {
            throw new ConfigurationMistake(
                    property + " is " + asked + ", but it was " + built
                            + " when the application was processed ahead of time, which fixed it.",
                    "Give the build's process-aot step the same setting or profile, or start without"
                            + " spring.aot.enabled.");
        }
    }
}
