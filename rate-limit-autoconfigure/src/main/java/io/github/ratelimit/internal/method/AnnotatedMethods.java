package io.github.ratelimit.internal.method;

import io.github.ratelimit.RateLimited;
import io.github.ratelimit.internal.config.ConfigurationMistake;
import io.github.ratelimit.internal.policy.Rate;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.DecoratingProxy;
import org.springframework.core.KotlinDetector;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotationPredicates;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds the limited methods of each bean class, once, and rejects annotations that a Spring proxy cannot enforce. */
final class AnnotatedMethods {

    /**
     * Packages whose classes are skipped. Most beans come from them, and reading all their methods would slow start-up.
     */
    private static final Pattern NEVER_ANNOTATED = Pattern.compile(
            "(java|jakarta|io\\.micrometer\\.core|tools\\.jackson|com\\.fasterxml"
                    + "|org\\.springframework\\.(aop|beans|boot|context|core|format|http|scheduling|security|util|validation|web))\\.");

    private static final String OPEN_IN_KOTLIN =
            "Write 'open' on the class and its functions, or make it a @Component and compile with the kotlin-spring plugin.";

    private static final List<String> LIFECYCLE = List.of(
            "org.springframework.context.annotation.Bean",
            "jakarta.annotation.PostConstruct",
            "jakarta.annotation.PreDestroy");

    private final ConcurrentMap<Class<?>, Map<Method, AnnotatedMethod>> byClass = new ConcurrentHashMap<>();

    /** Inspects the type of every bean definition, so that lazy beans are checked at start-up too. */
    void inspectAll(ConfigurableListableBeanFactory beans) {
        for (String name : beans.getBeanDefinitionNames()) {
            Class<?> type = beans.getBeanDefinition(name).isAbstract() ? null : beans.getType(name, false);
            if (type != null && !Modifier.isAbstract(type.getModifiers())) {
                of(type);
            }
        }
    }

    Map<Method, AnnotatedMethod> of(Class<?> beanClass) {
        return byClass.computeIfAbsent(ClassUtils.getUserClass(beanClass), AnnotatedMethods::inspect);
    }

    @Nullable
    AnnotatedMethod find(Method method, Class<?> beanClass) {
        Map<Method, AnnotatedMethod> methods = of(beanClass);
        return methods.isEmpty() ? null : methods.get(AopUtils.getMostSpecificMethod(method, beanClass));
    }

    /** Returns all that were found so far, in an order that is the same on every run. */
    List<AnnotatedMethod> all() {
        return byClass.values().stream()
                .flatMap(methods -> methods.values().stream())
                .sorted(Comparator.comparing(AnnotatedMethod::where))
                .toList();
    }

    private static Map<Method, AnnotatedMethod> inspect(Class<?> type) {
        if (isInfrastructure(type) && !Proxy.isProxyClass(type)) {
            return Map.of();
        }
        Method[] methods = ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS);
        boolean generated = Proxy.isProxyClass(type) || ClassUtils.isLambdaClass(type);
        Class<?> owner = generated && type.getInterfaces().length > 0 ? type.getInterfaces()[0] : type;
        EntryPoints entryPoints = new EntryPoints(type);
        List<RateLimited> onClass = annotations(type);
        boolean onlyEntryPoints = !onClass.isEmpty()
                && (entryPoints.isController()
                        || entryPoints.bindService() != null
                        || Arrays.stream(methods).anyMatch(method -> entryPoints.of(method) != EntryPoint.BEAN));
        Map<Method, AnnotatedMethod> found = new HashMap<>();
        boolean coversAny = false;
        for (Method method : methods) {
            List<RateLimited> own = annotations(method);
            boolean coveredByClass = !onClass.isEmpty()
                    && (onlyEntryPoints
                            ? entryPoints.of(method) != EntryPoint.BEAN
                            : isBusinessMethod(method) && !isCalledByContainer(method));
            coversAny |= coveredByClass;
            List<RateLimited> applied = !own.isEmpty() ? own : coveredByClass ? onClass : List.of();
            if (!applied.isEmpty() && !optsOut(applied)) {
                checkCalledThroughProxy(type, method, own);
                found.put(method, new AnnotatedMethod(owner, method, applied, entryPoints.of(method)));
            }
        }
        if (!onClass.isEmpty() && !coversAny && !optsOut(onClass)) {
            throw ConfigurationMistake.inAnnotation(
                    type.getName(),
                    onlyEntryPoints
                            ? "On a controller or a gRPC service it covers the methods that clients call, and this class has none."
                            : "It covers the methods that other beans can call, and this class has none.",
                    "Put the annotation on the methods to limit, or remove it.");
        }
        if (!found.isEmpty() && !generated) {
            checkProxyable(
                    type,
                    found.keySet(),
                    Arrays.stream(methods)
                            .filter(entryPoints::isCalledByFramework)
                            .toList());
            checkToolsAreAccessible(type);
            found.values().stream()
                    .filter(method -> method.entryPoint() == EntryPoint.GRPC)
                    .forEach(rpc -> checkServedThroughProxy(rpc, entryPoints));
        }
        return Map.copyOf(found);
    }

    /** The library's own beans are told by their jar as well, because an application may use any package name. */
    static boolean isInfrastructure(Class<?> type) {
        return NEVER_ANNOTATED.matcher(type.getName()).lookingAt()
                || (type.getName().startsWith("io.github.ratelimit.internal.")
                        && type.getProtectionDomain() == AnnotatedMethods.class.getProtectionDomain());
    }

    /** Returns the annotations at the nearest level of the hierarchy that has any. */
    private static List<RateLimited> annotations(AnnotatedElement element) {
        return hierarchy(element).stream(RateLimited.class)
                .filter(MergedAnnotationPredicates.firstRunOf(MergedAnnotation::getAggregateIndex))
                .map(MergedAnnotation::synthesize)
                .toList();
    }

    private static MergedAnnotations hierarchy(AnnotatedElement element) {
        return MergedAnnotations.from(element, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY);
    }

    private static boolean isBusinessMethod(Method method) {
        int modifiers = method.getModifiers();
        boolean isProxyInternal = Proxy.isProxyClass(method.getDeclaringClass())
                && (ClassUtils.hasMethod(Advised.class, method) || ClassUtils.hasMethod(DecoratingProxy.class, method));
        return !Modifier.isPrivate(modifiers)
                && !Modifier.isStatic(modifiers)
                && !ReflectionUtils.isObjectMethod(method)
                && !isProxyInternal;
    }

    /** Returns whether this is a factory or lifecycle method, which Spring calls only once or without the proxy. */
    private static boolean isCalledByContainer(Method method) {
        return LIFECYCLE.stream().anyMatch(hierarchy(method)::isPresent);
    }

    private static void checkCalledThroughProxy(Class<?> type, Method method, List<RateLimited> own) {
        if (!own.isEmpty() && isCalledByContainer(method)) {
            throw ConfigurationMistake.inAnnotation(
                    AnnotatedMethod.describe(type, method),
                    "Spring calls this method only to make or to destroy a bean, so nothing would be limited.",
                    "Put the annotation on the bean's class, or on its methods.");
        }
    }

    private static boolean optsOut(List<RateLimited> annotations) {
        return annotations.stream()
                .allMatch(annotation -> annotation.policy().isEmpty()
                        && annotation.concurrency() == -1
                        && annotation.value().length == 1
                        && Rate.isUnlimited(annotation.value()[0]));
    }

    private static void checkProxyable(Class<?> type, Set<Method> limited, List<Method> handlers) {
        if (Modifier.isFinal(type.getModifiers()) && type.getInterfaces().length == 0) {
            throw ConfigurationMistake.inAnnotation(
                    type.getName(),
                    "The class is final, so Spring cannot intercept its calls.",
                    KotlinDetector.isKotlinType(type) ? OPEN_IN_KOTLIN : "Remove 'final' from the class.");
        }
        for (Method method : limited) {
            checkInterceptable(type, method, "so Spring cannot intercept its calls.");
        }
        for (Method method : handlers) {
            checkInterceptable(
                    type,
                    method,
                    "so it would run on the proxy that the class's other limits need, where every field is null.");
        }
    }

    /** Spring AI opens a tool's method only if that or its object's class is not public, and a proxy's class is always public. */
    private static void checkToolsAreAccessible(Class<?> type) {
        // To the JVM, a protected class is public.
        if (Modifier.isPublic(type.getModifiers()) || Modifier.isProtected(type.getModifiers())) {
            return;
        }
        for (Method method : type.getDeclaredMethods()) {
            if (Modifier.isPublic(method.getModifiers()) && hierarchy(method).isPresent(EntryPoints.CHAT_TOOL)) {
                throw ConfigurationMistake.inAnnotation(
                        AnnotatedMethod.describe(type, method),
                        "This @Tool is public and its class is not, so Spring AI cannot call it on the proxy that the class's limits need.",
                        "Make the class public, or remove 'public' from the method.");
            }
        }
    }

    /** A proxy passes any method that is not final on to the bean, which would then give the server itself in place of its proxy. */
    private static void checkServedThroughProxy(AnnotatedMethod rpc, EntryPoints entryPoints) {
        Method bindService = entryPoints.bindService();
        if (bindService != null && !Modifier.isFinal(bindService.getModifiers())) {
            throw ConfigurationMistake.inAnnotation(
                    rpc.owner().getName(),
                    "Its bindService() is not final, so the gRPC server would call the service without its limits.",
                    "Make bindService() final, as it is in generated code.");
        }
        if (entryPoints.isCalledByItsOverload(rpc.method())) {
            throw ConfigurationMistake.inAnnotation(
                    rpc.where(),
                    "The generated code calls this method from its own class, so Spring cannot intercept its calls.",
                    "Override the method that takes the request itself, not a Mono of it.");
        }
    }

    private static void checkInterceptable(Class<?> type, Method method, String consequence) {
        String obstacles =
                Modifier.toString(method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL));
        if (!obstacles.isEmpty()) {
            throw ConfigurationMistake.inAnnotation(
                    AnnotatedMethod.describe(type, method),
                    "The method is " + obstacles + ", " + consequence,
                    obstacles.equals("final") && KotlinDetector.isKotlinType(type)
                            ? OPEN_IN_KOTLIN
                            : "Remove '" + obstacles + "' from the method.");
        }
    }
}
