package io.github.ratelimit.internal.checks;

import io.github.ratelimit.RateLimitDataSource;
import io.github.ratelimit.internal.policy.Policy;
import io.github.ratelimit.internal.servlet.ProxyHeaders;
import io.github.ratelimit.internal.setup.PolicyInstaller;
import io.github.ratelimit.internal.setup.SettingsCheck;
import io.github.ratelimit.internal.setup.Twins;
import io.github.ratelimit.internal.webflux.FluxAppRoutes;
import io.github.ratelimit.internal.webflux.FluxLimits;
import java.util.Arrays;
import java.util.List;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnNotWebApplication;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The checks that find settings without effect. */
@Configuration(proxyBeanMethods = false)
public final class ChecksConfiguration {

    @Bean
    Notices rateLimitNotices() {
        return new Notices();
    }

    @Bean
    SettingsCheck rateLimitIneffectiveSettings(PolicyInstaller installer, ApplicationContext context, Notices notices) {
        boolean marked = Arrays.stream(context.getBeanDefinitionNames())
                .anyMatch(name -> context.findAnnotationOnBean(name, RateLimitDataSource.class, false) != null);
        return new IneffectiveSettings(installer.hasClientResolver(), marked, notices);
    }

    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    SettingsCheck rateLimitIneffectiveWebSettings(ApplicationContext context, Notices notices) {
        return new IneffectiveWebSettings(context.getEnvironment(), () -> ProxyHeaders.mayBeHandled(context), notices);
    }

    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnClass(name = "org.springframework.web.servlet.DispatcherServlet")
    SettingsCheck rateLimitRouteCheck(ConfigurableApplicationContext context, Notices notices) {
        return MvcRouteCheck.of(context, notices);
    }

    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    SettingsCheck rateLimitIneffectiveWebFluxSettings(ApplicationContext context, Notices notices) {
        return new IneffectiveWebSettings(
                context.getEnvironment(),
                () -> context.getBean(FluxLimits.class).mayTrustProxies(),
                notices);
    }

    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    SettingsCheck rateLimitWebFluxRouteCheck(ApplicationContext context, Notices notices) {
        return new RouteCheck(
                FluxAppRoutes.basePath(context.getEnvironment()),
                () -> new FluxAppRoutes(context),
                Runnable::run,
                notices);
    }

    @Bean
    @ConditionalOnWebApplication
    SettingsCheck rateLimitWrongTwins(ApplicationContext context, Notices notices) {
        return (settings, policies) -> {
            Twins handlers = Twins.REFUSAL_HANDLER;
            for (String bean : handlers.beansOfOtherStack(context)) {
                notices.warn("The RefusalHandler '" + bean + "' has no effect. " + handlers.advice(context));
            }
        };
    }

    @Bean
    @ConditionalOnNotWebApplication
    SettingsCheck rateLimitNoRequests(Notices notices) {
        return (settings, policies) -> {
            List<String> routed = policies.stream()
                    .filter(policy -> policy.enabled() && !policy.paths().isEmpty())
                    .map(Policy::name)
                    .toList();
            if (!routed.isEmpty()) {
                notices.warn("This is no web application, so the paths of the policies " + routed + " have no effect.");
            }
            if (settings.properties().overload().guardsNode()) {
                notices.warn("rate-limit.overload has no effect: this is no web application.");
            }
        };
    }
}
