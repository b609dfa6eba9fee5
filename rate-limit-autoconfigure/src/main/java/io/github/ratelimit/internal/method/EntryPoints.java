package io.github.ratelimit.internal.method;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.stereotype.Controller;
import org.springframework.util.ClassUtils;

/** Tells the {@link EntryPoint} of each method of one class. It goes by names, as the libraries that it knows are optional. */
final class EntryPoints {

    private static final List<String> REQUEST_MAPPINGS = List.of(
            "org.springframework.web.bind.annotation.RequestMapping",
            "org.springframework.web.service.annotation.HttpExchange");

    private static final String SCHEMA_MAPPING = "org.springframework.graphql.data.method.annotation.SchemaMapping";

    /** GraphQL's mappings that may serve many fields in one call. */
    private static final List<String> BATCH_MAPPINGS = List.of(
            "org.springframework.graphql.data.method.annotation.BatchMapping",
            "org.springframework.graphql.data.federation.EntityMapping");

    private static final List<String> MESSAGE_MAPPINGS = List.of(
            "org.springframework.messaging.handler.annotation.MessageMapping",
            "org.springframework.messaging.simp.annotation.SubscribeMapping");

    /** Spring finds a repeated annotation inside its container, so the containers need no line. */
    private static final List<String> LISTENERS = List.of(
            "org.springframework.jms.annotation.JmsListener",
            "org.springframework.kafka.annotation.KafkaListener",
            "org.springframework.kafka.annotation.KafkaHandler",
            "org.springframework.amqp.rabbit.annotation.RabbitListener",
            "org.springframework.amqp.rabbit.annotation.RabbitHandler");

    static final String CHAT_TOOL = "org.springframework.ai.tool.annotation.Tool";

    /** MCP's annotations moved into Spring AI with its version 2. */
    private static final List<String> TOOLS = Stream.concat(
                    Stream.of(CHAT_TOOL),
                    Stream.of("McpTool", "McpResource", "McpPrompt", "McpComplete")
                            .flatMap(name -> Stream.of(
                                    "org.springframework.ai.mcp.annotation." + name,
                                    "org.springaicommunity.mcp.annotation." + name)))
            .toList();

    /** Annotations of methods that a framework calls on a controller's proxy, as it does with handlers. */
    private static final List<String> CALLBACKS = List.of(
            "org.springframework.web.bind.annotation.ExceptionHandler",
            "org.springframework.web.bind.annotation.InitBinder",
            "org.springframework.web.bind.annotation.ModelAttribute",
            "org.springframework.graphql.data.method.annotation.GraphQlExceptionHandler",
            "org.springframework.messaging.handler.annotation.MessageExceptionHandler");

    private final Class<?> type;
    private final boolean controller;

    EntryPoints(Class<?> type) {
        this.type = type;
        this.controller = AnnotatedElementUtils.hasAnnotation(type, Controller.class);
    }

    boolean isController() {
        return controller;
    }

    EntryPoint of(Method method) {
        MergedAnnotations annotations = annotationsOf(method);
        if (controller && hasAny(annotations, REQUEST_MAPPINGS)) {
            return EntryPoint.HTTP;
        }
        if (controller && (annotations.isPresent(SCHEMA_MAPPING) || hasAny(annotations, BATCH_MAPPINGS))) {
            return EntryPoint.GRAPHQL;
        }
        // The listeners' annotations carry @MessageMapping too, so they come first.
        if (hasAny(annotations, LISTENERS)) {
            return EntryPoint.LISTENER;
        }
        if (controller && hasAny(annotations, MESSAGE_MAPPINGS)) {
            return EntryPoint.STOMP;
        }
        if (hasAny(annotations, TOOLS)) {
            return EntryPoint.TOOL;
        }
        return isRpc(method) ? EntryPoint.GRPC : EntryPoint.BEAN;
    }

    /** Returns the cost of a method whose annotation gives none. A batch pays for each field that it loads, as aliases would be free. */
    static String defaultCost(Method method) {
        if (hasAny(annotationsOf(method), BATCH_MAPPINGS)) {
            for (int i = 0; i < method.getParameterCount(); i++) {
                if (Collection.class.isAssignableFrom(method.getParameterTypes()[i])) {
                    return "#p" + i + ".size()";
                }
            }
        }
        return "";
    }

    /** Returns whether a framework calls this method on the bean's proxy, whatever its modifiers are. */
    boolean isCalledByFramework(Method method) {
        return !Modifier.isStatic(method.getModifiers())
                && (of(method) != EntryPoint.BEAN || (controller && hasAny(annotationsOf(method), CALLBACKS)));
    }

    /** Returns the method with which a gRPC service hands its rpc methods to a server, or null if this is no such service. */
    @Nullable
    Method bindService() {
        boolean bindable = ClassUtils.getAllInterfacesForClassAsSet(type).stream()
                .anyMatch(each -> each.getName().equals("io.grpc.BindableService"));
        return bindable ? ClassUtils.getMethodIfAvailable(type, "bindService") : null;
    }

    /**
     * An rpc method overrides one of the generated code, whether that is for Java, Kotlin or Reactor. A service without generated code
     * has only the method's parameters to tell by.
     */
    private boolean isRpc(Method method) {
        if (!Modifier.isPublic(method.getModifiers()) || method.getParameterCount() == 0) {
            return false;
        }
        Class<?> generated = generatedBase();
        if (generated != null) {
            return ClassUtils.hasMethod(generated, method)
                    && !ClassUtils.hasMethod(Object.class, method)
                    && !method.getDeclaringClass().isAssignableFrom(generated);
        }
        return Arrays.stream(method.getParameterTypes())
                        .anyMatch(parameter -> parameter.getName().equals("io.grpc.stub.StreamObserver"))
                && bindService() != null;
    }

    /** Reactor's generated code takes a request, and calls its own overload for a {@code Mono}. No proxy sees that second call. */
    boolean isCalledByItsOverload(Method rpc) {
        Class<?> generated = generatedBase();
        return generated != null
                && rpc.getParameterTypes()[0].getName().equals("reactor.core.publisher.Mono")
                && Arrays.stream(generated.getMethods())
                        .anyMatch(other -> other.getName().equals(rpc.getName())
                                && !Arrays.equals(other.getParameterTypes(), rpc.getParameterTypes()));
    }

    private @Nullable Class<?> generatedBase() {
        Method bindService = bindService();
        if (bindService != null
                && Modifier.isAbstract(bindService.getDeclaringClass().getModifiers())) {
            return bindService.getDeclaringClass();
        }
        return ClassUtils.getAllInterfacesForClassAsSet(type).stream()
                .filter(each -> each.getName().endsWith("Grpc$AsyncService"))
                .findFirst()
                .orElse(null);
    }

    private static MergedAnnotations annotationsOf(Method method) {
        return MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY);
    }

    private static boolean hasAny(MergedAnnotations annotations, List<String> names) {
        return names.stream().anyMatch(annotations::isPresent);
    }
}
