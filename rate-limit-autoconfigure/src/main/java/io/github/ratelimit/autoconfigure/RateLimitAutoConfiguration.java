package io.github.ratelimit.autoconfigure;

import io.github.ratelimit.RateLimiter;
import io.github.ratelimit.internal.boot.AheadOfTimeCheck;
import io.github.ratelimit.internal.boot.EnabledConfiguration;
import io.github.ratelimit.internal.code.RateLimiterConfiguration;
import io.github.ratelimit.internal.gateway.GatewayConfiguration;
import io.github.ratelimit.internal.servlet.ControllerArgumentsConfiguration;
import io.github.ratelimit.internal.webflux.FluxArgumentsConfiguration;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Import;

/** Sets up rate limiting, or a {@link RateLimiter} that allows all if {@code rate-limit.enabled} is false. */
@AutoConfiguration
@Import({
    EnabledConfiguration.class,
    ControllerArgumentsConfiguration.class,
    FluxArgumentsConfiguration.class,
    GatewayConfiguration.class,
    AheadOfTimeCheck.class,
    RateLimiterConfiguration.class
})
public final class RateLimitAutoConfiguration {}
