package io.github.ratelimit.internal.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.proxies;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.reflection;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.resource;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.github.ratelimit.RateLimited;
import io.github.ratelimit.autoconfigure.RateLimitAutoConfiguration;
import io.github.ratelimit.internal.config.RateLimitProperties;
import io.github.ratelimit.internal.policy.BreakerSettings;
import io.github.ratelimit.internal.policy.ClientSettings;
import io.github.ratelimit.internal.policy.OverloadSettings;
import io.github.ratelimit.internal.policy.PlanSettings;
import io.github.ratelimit.internal.policy.PolicySettings;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.eclipse.jetty.ee11.servlet.ServletApiRequest;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.aot.generate.DefaultGenerationContext;
import org.springframework.aot.generate.InMemoryGeneratedFiles;
import org.springframework.aot.generate.NameGenerator;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.jetty.JettyWebServer;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.boot.web.server.servlet.context.ServletWebServerApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.aot.ApplicationContextAotGenerator;
import org.springframework.javapoet.ClassName;
import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.web.accept.ApiVersionStrategy;
import org.springframework.web.filter.ForwardedHeaderFilter;

/** What Spring's AOT engine collects from an application with the Redis store and a limited bean. */
class RuntimeHintsTest {

    private static final Pattern TYPE_BY_NAME =
            Pattern.compile("(?:isPresent\\(\\s*|CONNECTION_FACTORY = )\"((?:\\w+\\.)+[A-Z]\\w+)\"");

    private static RuntimeHints hints;

    public record Customer(String id) {}

    public record Order(Customer customer) {}

    static class Shop {

        @RateLimited(value = "1/hour", key = "#order.customer.id", cost = "#items.size()")
        void place(Order order, List<String> items) {}
    }

    @BeforeAll
    static void process() {
        try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext()) {
            TestPropertyValues.of("rate-limit.store=redis").applyTo(context);
            context.register(RateLimitAutoConfiguration.class, Shop.class);
            DefaultGenerationContext generation = new DefaultGenerationContext(
                    new NameGenerator(ClassName.get(Shop.class)), new InMemoryGeneratedFiles());
            new ApplicationContextAotGenerator().processAheadOfTime(context, generation);
            assertThat(context.getBeanDefinitionNames()).contains("rateLimitHealthIndicator");
            hints = generation.getRuntimeHints();
        }
    }

    @Test
    void settingsCanBeMade() {
        assertThat(List.of(
                        RateLimitProperties.class,
                        RateLimitProperties.Local.class,
                        RateLimitProperties.Redis.class,
                        RateLimitProperties.Jdbc.class,
                        PolicySettings.class,
                        PlanSettings.class,
                        BreakerSettings.class,
                        ClientSettings.class,
                        OverloadSettings.class))
                .allSatisfy(type -> assertThat(reflection().onConstructorInvocation(type.getConstructors()[0]))
                        .accepts(hints));
    }

    @Test
    void everyResourceIsKept() throws IOException {
        Path resources = Path.of("src/main/resources");
        assertThat(filesUnder(resources.resolve("io")))
                .isNotEmpty()
                .allSatisfy(file -> assertThat(resource()
                                .forResource(resources.relativize(file).toString()))
                        .accepts(hints));
        assertThat(resource().forBundle("inet.ipaddr.IPAddressResources")).accepts(hints);
    }

    @Test
    void everyTypeThatIsLookedForByNameCanBeFound() throws IOException {
        List<String> names = new ArrayList<>();
        for (Path source : filesUnder(Path.of("src/main/java"))) {
            TYPE_BY_NAME.matcher(Files.readString(source)).results().forEach(match -> names.add(match.group(1)));
        }
        assertThat(names)
                // The gateways are not on this class path.
                .filteredOn(name -> !name.contains(".gateway."))
                .hasSizeGreaterThanOrEqualTo(8)
                .allSatisfy(name -> assertThat(reflection().onType(Class.forName(name)))
                        .as(name)
                        .accepts(hints));
    }

    @Test
    void caffeineCanMakeEachKindOfCacheInUse() {
        assertThat(new ClassFileImporter()
                                .withImportOption(new ImportOption.DoNotIncludeTests())
                                .importPackages("io.github.ratelimit")
                                .stream()
                                .flatMap(type -> type.getMethodCallsFromSelf().stream())
                                .filter(call -> call.getTargetOwner().isEquivalentTo(Caffeine.class))
                                .map(call -> call.getName()))
                .as("another feature needs other generated classes")
                .containsOnly("newBuilder", "maximumSize", "maximumWeight", "weigher", "weakKeys", "executor", "build");

        assertCanBeMade(Caffeine.newBuilder().maximumSize(1).build().asMap());
        assertCanBeMade(Caffeine.newBuilder()
                .maximumWeight(1)
                .weigher((key, value) -> 1)
                .build()
                .asMap());
        assertCanBeMade(Caffeine.newBuilder().weakKeys().build().asMap());
    }

    private void assertCanBeMade(Object cache) {
        Object nodes = ReflectionTestUtils.getField(cache, "nodeFactory");
        assertThat(reflection().onFieldAccess(cache.getClass(), "FACTORY")).accepts(hints);
        assertThat(Stream.of(cache, nodes)
                        .flatMap(part -> Stream.of(part.getClass().getDeclaredConstructors())))
                .allSatisfy(constructor -> assertThat(reflection().onConstructorInvocation(constructor))
                        .accepts(hints));
    }

    @Test
    void theHealthIndicatorCanBeMade() {
        assertThat(proxies().forInterfaces(HealthIndicator.class)).accepts(hints);
        assertInvocable(Health.class, "up");
        assertInvocable(Health.Builder.class, "withDetails");
        assertInvocable(Health.Builder.class, "build");
    }

    @Test
    void forwardingByTheContainerCanBeDetected() {
        assertThat(reflection().onFieldAccess(ForwardedHeaderFilter.class, "removeOnly"))
                .accepts(hints);
        assertInvocable(ServletWebServerApplicationContext.class, "getWebServer");
        assertInvocable(JettyWebServer.class, "getServer");
        assertInvocable(ServletApiRequest.class, "getRequest");
    }

    @Test
    void theApiVersionOfAPathCanBeAskedFor() {
        assertThat(proxies().forInterfaces(HttpServletRequest.class)).accepts(hints);
        assertInvocable(ApiVersionStrategy.class, "resolveVersion");
        assertInvocable(ApiVersionStrategy.class, "parseVersion");
    }

    @Test
    void expressionsCanReadTheArguments() {
        assertThat(proxies().forInterfaces(RateLimited.class)).accepts(hints);
        assertInvocable(Shop.class, "place");
        assertInvocable(Order.class, "customer");
        assertInvocable(Customer.class, "id");
        assertInvocable(List.class, "size");
    }

    private static void assertInvocable(Class<?> type, String method) {
        assertThat(reflection().onMethodInvocation(type, method))
                .as("%s.%s", type, method)
                .accepts(hints);
    }

    private static List<Path> filesUnder(Path directory) throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.filter(Files::isRegularFile).toList();
        }
    }
}
