package io.github.ratelimit.internal.checks;

import io.github.ratelimit.internal.servlet.MvcAppRoutes;
import jakarta.servlet.ServletContext;
import java.util.stream.Stream;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.context.WebApplicationContext;
import org.springframework.web.context.support.RequestHandledEvent;
import org.springframework.web.servlet.HandlerMapping;

/** Makes the {@link RouteCheck} of a Spring MVC application. */
final class MvcRouteCheck {

    private MvcRouteCheck() {}

    static RouteCheck of(ConfigurableApplicationContext context, Notices notices) {
        ServletContext container = context instanceof WebApplicationContext web ? web.getServletContext() : null;
        return new RouteCheck(
                container == null ? "" : container.getContextPath(),
                () -> new MvcAppRoutes(context, container),
                report -> onceMappingsExist(context, report),
                notices);
    }

    private static void onceMappingsExist(ConfigurableApplicationContext context, Runnable report) {
        if (Stream.of(context.getBeanNamesForType(HandlerMapping.class, true, false))
                .allMatch(context.getBeanFactory()::containsSingleton)) {
            report.run();
            return;
        }
        // Under lazy initialisation, the first request makes the handler mappings.
        context.addApplicationListener(new ApplicationListener<RequestHandledEvent>() {
            @Override
            public void onApplicationEvent(RequestHandledEvent event) {
                context.removeApplicationListener(this);
                report.run();
            }
        });
    }
}
