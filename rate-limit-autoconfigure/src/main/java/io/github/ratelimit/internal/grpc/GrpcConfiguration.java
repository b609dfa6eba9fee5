package io.github.ratelimit.internal.grpc;

import io.github.ratelimit.internal.adapter.ExceptionHandlers;
import io.github.ratelimit.internal.config.RateLimitProperties;
import io.github.ratelimit.internal.config.RateLimitSettings;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.http.RequestSources;
import io.grpc.BindableService;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.grpc.server.GlobalServerInterceptor;
import org.springframework.grpc.server.advice.GrpcAdvice;
import org.springframework.util.ClassUtils;

/** The two interceptors. Spring gRPC finds them by their annotation, which is ignored where that library is absent. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(BindableService.class)
public final class GrpcConfiguration {

    @Bean
    @GlobalServerInterceptor
    CallWatcher rateLimitGrpcCallWatcher(RateLimitSettings settings, Engine engine, Environment environment) {
        RateLimitProperties properties = settings.properties();
        return new CallWatcher(
                settings.check("", () -> RequestSources.of(properties, engine.addresses(), environment)), properties);
    }

    /** The manual gives this bean's name to those who build their server by hand. */
    @Bean
    @GlobalServerInterceptor
    RefusalInterceptor rateLimitGrpcInterceptor(CallWatcher watcher, ListableBeanFactory beans) {
        String advice = "org.springframework.grpc.server.advice.";
        return new RefusalInterceptor(
                watcher,
                ClassUtils.isPresent(advice + "GrpcAdvice", getClass().getClassLoader())
                        && new ExceptionHandlers(advice + "GrpcExceptionHandler").existIn(beans, GrpcAdvice.class));
    }

    /** Under {@code spring.aop.proxy-target-class=false}, a proxy of the interfaces would let the service bind itself, with no limits. */
    @Bean
    static BeanFactoryPostProcessor rateLimitGrpcClassProxies() {
        return beans -> {
            for (String name : beans.getBeanNamesForType(BindableService.class, true, false)) {
                if (beans.containsBeanDefinition(name)) {
                    beans.getBeanDefinition(name).setAttribute(AutoProxyUtils.PRESERVE_TARGET_CLASS_ATTRIBUTE, true);
                }
            }
        };
    }
}
