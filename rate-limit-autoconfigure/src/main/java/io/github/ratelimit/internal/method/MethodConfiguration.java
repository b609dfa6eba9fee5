package io.github.ratelimit.internal.method;

import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.setup.PolicyInstaller;
import io.github.ratelimit.internal.setup.WebFluxApp;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.type.AnnotationMetadata;

/** The {@code @RateLimited} aspect, and the checks that need every bean to be known. */
@Configuration(proxyBeanMethods = false)
@Import(MethodConfiguration.ProxyCreator.class)
public final class MethodConfiguration {

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static MethodAdvisor rateLimitMethodAdvisor(BeanFactory beans) {
        return new MethodAdvisor(() -> beans.getBean(MethodLimits.class));
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static ResubscriptionAdvisor rateLimitResubscriptionAdvisor(MethodAdvisor limits) {
        return new ResubscriptionAdvisor(limits);
    }

    @Bean
    static AsyncMethods rateLimitAsyncMethods() {
        return new AsyncMethods();
    }

    @Bean
    static ListenersOfLimitedBeans rateLimitListenersOfLimitedBeans(ConfigurableListableBeanFactory beans) {
        return new ListenersOfLimitedBeans(beans);
    }

    @Bean
    Declarations rateLimitDeclarations(
            MethodAdvisor advisor, RateLimitSettings settings, ConfigurableListableBeanFactory beans) {
        advisor.methods().inspectAll(beans);
        return new Declarations(advisor.methods(), settings);
    }

    @Bean
    MethodLimits rateLimitMethodLimits(
            MethodAdvisor advisor,
            Declarations declarations,
            RateLimitSettings settings,
            Engine engine,
            PolicyInstaller installer,
            ObjectProvider<ActiveRequest.Finder> requests,
            ConfigurableApplicationContext context) {
        return new MethodLimits(
                advisor.methods(),
                declarations,
                settings,
                engine,
                name -> installer.install(engine, name),
                requests.getIfAvailable(() -> ActiveRequest.Finder.NONE),
                WebFluxApp.is(context),
                context);
    }

    /** Spring Boot creates a SmartInitializingSingleton even under lazy initialisation, so these checks always run. */
    @Bean
    SmartInitializingSingleton rateLimitStartupChecks(
            MethodLimits methods, PolicyInstaller installer, Engine engine, Declarations declarations) {
        return () -> {
            methods.checkAll();
            installer.checkComplete(engine, declarations::isUsed);
        };
    }

    /**
     * Registers the auto-proxy creator, as Spring Boot does not under {@code spring.aop.auto=false} or {@code
     * proxy-target-class=false}.
     */
    static final class ProxyCreator implements ImportBeanDefinitionRegistrar {

        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}
