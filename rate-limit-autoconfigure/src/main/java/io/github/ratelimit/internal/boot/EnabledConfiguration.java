package io.github.ratelimit.internal.boot;

import io.github.ratelimit.internal.actuate.EndpointConfiguration;
import io.github.ratelimit.internal.actuate.HealthConfiguration;
import io.github.ratelimit.internal.actuate.MetricsConfiguration;
import io.github.ratelimit.internal.ai.AiConfiguration;
import io.github.ratelimit.internal.checks.ChecksConfiguration;
import io.github.ratelimit.internal.graphql.GraphQlConfiguration;
import io.github.ratelimit.internal.grpc.GrpcConfiguration;
import io.github.ratelimit.internal.jdbc.JdbcConfiguration;
import io.github.ratelimit.internal.messaging.MessagingConfiguration;
import io.github.ratelimit.internal.method.MethodConfiguration;
import io.github.ratelimit.internal.redis.RedisConfiguration;
import io.github.ratelimit.internal.servlet.ServletConfiguration;
import io.github.ratelimit.internal.setup.WebFluxApp;
import io.github.ratelimit.internal.webflux.WebFluxConfiguration;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Everything that exists only while {@code rate-limit.enabled} is true. Start-up callbacks run in this order. */
@Configuration(proxyBeanMethods = false)
@Conditional(OnRateLimitEnabled.class)
@Import({
    WebFluxApp.class,
    StoreConfiguration.class,
    MetricsConfiguration.class,
    EngineConfiguration.class,
    ChecksConfiguration.class,
    RedisConfiguration.class,
    JdbcConfiguration.class,
    HealthConfiguration.class,
    MethodConfiguration.class,
    AiConfiguration.class,
    GraphQlConfiguration.class,
    GrpcConfiguration.class,
    MessagingConfiguration.class,
    OverloadConfiguration.class,
    ServletConfiguration.class,
    WebFluxConfiguration.class,
    EndpointConfiguration.class
})
public final class EnabledConfiguration {}
