package io.github.ratelimit.test;

import io.github.ratelimit.autoconfigure.RateLimitAutoConfiguration;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;

/**
 * Gives a Spring Boot test, or a slice such as {@code @WebMvcTest}, the application's rate limits. They are counted in
 * memory, whatever store the settings name, start afresh before each test method, and go by a {@link TestRateLimitClock}
 * that the test can inject.
 *
 * <p>Tests that share an application context share its limits, so they must not run in parallel.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Inherited
@ImportAutoConfiguration({RateLimitAutoConfiguration.class, RateLimitTestAutoConfiguration.class})
public @interface AutoConfigureRateLimit {}
