package io.github.ratelimit.internal.graphql;

import static java.util.Objects.requireNonNull;

import graphql.execution.ExecutionContext;
import graphql.execution.instrumentation.Instrumentation;
import graphql.execution.instrumentation.InstrumentationState;
import graphql.execution.instrumentation.parameters.InstrumentationExecutionParameters;
import io.github.ratelimit.internal.adapter.ActiveRequest;
import io.github.ratelimit.internal.adapter.CurrentCaller;
import io.github.ratelimit.internal.engine.Engine;
import io.github.ratelimit.internal.method.Declarations;
import io.github.ratelimit.internal.method.MethodLimits;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.graphql.execution.GraphQlSource;
import org.springframework.util.ClassUtils;
import org.springframework.web.bind.annotation.ControllerAdvice;

/** The hooks into Spring for GraphQL, which Spring Boot finds by their types. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(GraphQlSource.class)
public final class GraphQlConfiguration {

    @Bean
    @Conditional(NoOwnHandler.class)
    RefusalErrors rateLimitGraphQlErrors() {
        return new RefusalErrors();
    }

    @Bean
    static CatchAllHandlers rateLimitGraphQlCatchAllHandlers() {
        return new CatchAllHandlers();
    }

    /** Reads the loaders this late because other instrumentation replaces those of the input. */
    @Bean
    Instrumentation rateLimitGraphQlDataLoaders() {
        return new Instrumentation() {
            @Override
            public ExecutionContext instrumentExecutionContext(
                    ExecutionContext execution,
                    InstrumentationExecutionParameters parameters,
                    InstrumentationState state) {
                if (execution.getGraphQLContext().get(CurrentCaller.CONTEXT_KEY) instanceof GraphQlCaller caller) {
                    caller.useLoaders(execution.getDataLoaderRegistry());
                }
                return execution;
            }
        };
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    static class OnServlets {

        @Bean
        CallerInterceptor rateLimitGraphQlCallers(ActiveRequest.Finder requests, MethodLimits methods) {
            return new CallerInterceptor.OnServlets(requests, methods);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnClass(
            name = {
                "org.springframework.web.servlet.DispatcherServlet",
                "org.springframework.web.socket.WebSocketHandler"
            })
    static class OnServletWebSockets {

        @Bean
        static WebSocketHandshakes rateLimitGraphQlHandshakes(BeanFactory beans) {
            return new WebSocketHandshakes(beans);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static class OnWebFlux {

        @Bean
        CallerInterceptor rateLimitGraphQlCallers(Engine engine, Declarations declarations) {
            return new CallerInterceptor.OnWebFlux(engine, declarations);
        }

        @Bean
        static OffLoopCalls rateLimitGraphQlOffLoopCalls(BeanFactory beans) {
            return new OffLoopCalls(beans);
        }
    }

    /** The application's beans are all defined by the time that an auto-configuration's conditions are asked. */
    static final class NoOwnHandler implements Condition {

        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return !ClassUtils.isPresent(
                            "org.springframework.web.bind.annotation.ControllerAdvice", context.getClassLoader())
                    || !CatchAllHandlers.HANDLERS.existIn(
                            requireNonNull(context.getBeanFactory()), ControllerAdvice.class);
        }
    }
}
