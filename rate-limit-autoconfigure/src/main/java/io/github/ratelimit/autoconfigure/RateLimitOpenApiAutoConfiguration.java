package io.github.ratelimit.autoconfigure;

import io.github.ratelimit.internal.http.WebRules;
import io.github.ratelimit.internal.openapi.OpenApiConfiguration;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Import;

/** Publishes the limits in springdoc's documents. Exclude it to keep them out. */
@AutoConfiguration(after = RateLimitAutoConfiguration.class)
@ConditionalOnClass(name = "org.springdoc.api.AbstractOpenApiResource")
@ConditionalOnBean(WebRules.class)
@Import(OpenApiConfiguration.class)
public final class RateLimitOpenApiAutoConfiguration {}
