package io.github.ratelimit.autoconfigure;

import io.github.ratelimit.ClientResolver;
import io.github.ratelimit.RateLimitClock;
import io.github.ratelimit.actuate.MicrometerMeters;
import io.github.ratelimit.config.RateLimitProperties;
import io.github.ratelimit.config.RateLimitSettings;
import io.github.ratelimit.engine.ClientLookups;
import io.github.ratelimit.engine.Clients;
import io.github.ratelimit.engine.Engine;
import io.github.ratelimit.engine.Meters;
import io.github.ratelimit.engine.SystemClock;
import io.github.ratelimit.method.Declarations;
import io.github.ratelimit.policy.Addresses;
import io.github.ratelimit.store.Store;
import io.github.ratelimit.store.local.LocalStore;
import io.github.ratelimit.store.local.QuotaFile;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.cloud.CloudPlatform;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.util.function.SingletonSupplier;

/** The settings, the store and the engine. */
@Configuration(proxyBeanMethods = false)
@Conditional(OnRateLimitEnabled.class)
final class EngineConfiguration {

    @Bean
    RateLimitSettings rateLimitSettings(ConfigurableEnvironment environment) {
        return new RateLimitSettings(environment);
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
            ObjectProvider<StoreFactory> other,
            Environment environment) {
        StoreFactory chosen = other.getIfAvailable();
        if (chosen != null) {
            return chosen.create(clock);
        }
        if (settings.properties().store() == null && CloudPlatform.KUBERNETES.isActive(environment)) {
            System.getLogger(EngineConfiguration.class.getName())
                    .log(
                            System.Logger.Level.WARNING,
                            "Rate limits are counted in memory, so on Kubernetes each pod counts by itself."
                                    + " Set rate-limit.store to redis to share them, or to local if this is what you want.");
        }
        RateLimitProperties.Local local = settings.properties().local();
        String file = local.quotaFile();
        return settings.check(
                "local.quota-file",
                () -> new LocalStore(
                        clock,
                        local.maxKeys(),
                        local.maxQuotaKeys(),
                        file == null || file.equalsIgnoreCase("none") ? null : new QuotaFile(Path.of(file))));
    }

    @Bean
    PolicyInstaller rateLimitPolicyInstaller(RateLimitSettings settings, ApplicationContext context) {
        return new PolicyInstaller(settings, context);
    }

    @Bean
    Engine rateLimitEngine(
            RateLimitSettings settings,
            PolicyInstaller installer,
            Declarations declarations,
            Store store,
            RateLimitClock clock,
            ObjectProvider<Meters> availableMeters,
            ApplicationContext context) {
        RateLimitProperties properties = settings.properties();
        Addresses addresses = settings.check("", () -> new Addresses(properties.ipv6Prefix()));
        Clients clients = new Clients(
                installer.directory(), installer.regions(), addresses, lookups(properties, installer, clock, context));
        Meters meters = availableMeters.getIfAvailable(() -> Meters.NONE);
        Engine engine = new Engine(
                store, clock, clients, addresses, MaxWaiting.of(properties, context), meters, context::publishEvent);
        declarations.declareNew();
        installer.installAll(engine);
        meters.watch(engine);
        engine.startHousekeeping();
        return engine;
    }

    private static @Nullable ClientLookups lookups(
            RateLimitProperties properties,
            PolicyInstaller installer,
            RateLimitClock clock,
            ApplicationContext context) {
        if (context.getBeanNamesForType(ClientResolver.class, true, false).length == 0) {
            return null;
        }
        // Looked up late: the resolver usually needs a database, and the engine is made with the web server.
        SingletonSupplier<ClientResolver> resolver = SingletonSupplier.of(() -> context.getBean(ClientResolver.class));
        return new ClientLookups(
                identity -> resolver.obtain().resolve(identity),
                properties.clientCache(),
                properties.local().maxKeys(),
                clock,
                installer::inspect);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterRegistry.class)
    static class Metrics {

        @Bean
        Meters rateLimitMeters(ObjectProvider<MeterRegistry> registries) {
            MeterRegistry registry = registries.getIfUnique();
            return registry == null ? Meters.NONE : new MicrometerMeters(registry);
        }
    }
}
