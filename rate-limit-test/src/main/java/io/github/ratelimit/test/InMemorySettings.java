package io.github.ratelimit.test;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.test.context.ContextConfigurationAttributes;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;
import org.springframework.test.context.TestContextAnnotationUtils;

/** Overrides the settings that would make a test under {@link AutoConfigureRateLimit} reach Redis, a database or a file. */
final class InMemorySettings implements ContextCustomizerFactory {

    @Override
    public @Nullable ContextCustomizer createContextCustomizer(
            Class<?> testClass, List<ContextConfigurationAttributes> attributes) {
        return TestContextAnnotationUtils.hasAnnotation(testClass, AutoConfigureRateLimit.class)
                ? new Customizer()
                : null;
    }

    /** A record, as contexts are cached by their customizers' equality. */
    private record Customizer() implements ContextCustomizer {

        // The shared stores' values go unused. An app's own often name variables that only production has.
        private static final Map<String, Object> SETTINGS = Map.of(
                "rate-limit.store", "local",
                "rate-limit.local.quota-file", "none",
                "rate-limit.redis.namespace", "unused",
                "rate-limit.redis.secret", "unused-in-tests-under-auto-configure-rate-limit",
                "rate-limit.redis.timeout", "250ms",
                "rate-limit.jdbc.namespace", "unused",
                "rate-limit.jdbc.secret", "unused-in-tests-under-auto-configure-rate-limit",
                "rate-limit.jdbc.timeout", "250ms",
                "rate-limit.jdbc.initialize-schema", "never");

        @Override
        public void customizeContext(ConfigurableApplicationContext context, MergedContextConfiguration configuration) {
            // After every other customizer, @DynamicPropertySource's too, and before any condition is evaluated.
            BeanDefinitionRegistryPostProcessor override = registry -> context.getEnvironment()
                    .getPropertySources()
                    .addFirst(new MapPropertySource("@AutoConfigureRateLimit", SETTINGS));
            context.addBeanFactoryPostProcessor(override);
        }
    }
}
