package io.github.ratelimit.internal.setup;

import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Configuration;

/** Is a bean only in a reactive web application. The type of that one's context has moved between Spring Boot 3.5 and 4. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
public final class WebFluxApp {

    public static boolean is(ListableBeanFactory beans) {
        return beans.getBeanNamesForType(WebFluxApp.class, true, false).length > 0;
    }
}
