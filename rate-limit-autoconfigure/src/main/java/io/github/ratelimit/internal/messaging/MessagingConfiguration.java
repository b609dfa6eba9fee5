package io.github.ratelimit.internal.messaging;

import io.github.ratelimit.internal.method.MethodLimits;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.messaging.simp.SimpMessagingTemplate;
import org.springframework.messaging.simp.annotation.support.SimpAnnotationMethodMessageHandler;
import org.springframework.messaging.support.InterceptableChannel;
import org.springframework.web.socket.server.support.WebSocketHandlerMapping;

/** The hooks into STOMP and Kafka, each where the application has that library. */
@Configuration(proxyBeanMethods = false)
@ImportRuntimeHints(MessagingHints.class)
public final class MessagingConfiguration {

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(KafkaListenerEndpointRegistry.class)
    static class Kafka {

        @Bean
        KafkaContainers rateLimitKafkaContainers(
                ObjectProvider<KafkaListenerEndpointRegistry> registries, MethodLimits methods) {
            return new KafkaContainers(registries, methods);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = {
                "org.springframework.messaging.simp.SimpMessagingTemplate",
                "org.springframework.web.socket.WebSocketHandler",
                "org.springframework.web.servlet.DispatcherServlet"
            })
    static class Stomp {

        @Bean
        static BeanPostProcessor rateLimitStompHooks(BeanFactory beans) {
            StompCallers callers = new StompCallers(beans);
            StompRefusals refusals =
                    new StompRefusals(() -> beans.getBean("brokerMessagingTemplate", SimpMessagingTemplate.class));
            return new BeanPostProcessor() {
                @Override
                public Object postProcessAfterInitialization(Object bean, String name) {
                    if (bean instanceof WebSocketHandlerMapping mapping
                            && name.equals("stompWebSocketHandlerMapping")) {
                        callers.watch(mapping);
                    } else if (bean instanceof InterceptableChannel channel && name.equals("clientInboundChannel")) {
                        channel.addInterceptor(callers);
                        InboundSeats.addTo(channel);
                    } else if (bean instanceof SimpAnnotationMethodMessageHandler controllers) {
                        refusals.addTo(controllers);
                    }
                    return bean;
                }
            };
        }
    }
}
