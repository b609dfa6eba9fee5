package io.github.ratelimit.internal.gateway;

import io.github.ratelimit.gateway.RateLimitGatewayFilters;
import java.util.List;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.factory.AbstractGatewayFilterFactory;

/** Makes the filter {@code RateLimit=<policy>}, which Spring Cloud Gateway names after this class. */
public final class RateLimitGatewayFilterFactory
        extends AbstractGatewayFilterFactory<RateLimitGatewayFilterFactory.Config> {

    /** The filter's arguments. */
    public static final class Config {
        private String policy = "";

        public String getPolicy() {
            return policy;
        }

        public void setPolicy(String policy) {
            this.policy = policy;
        }
    }

    RateLimitGatewayFilterFactory() {
        super(Config.class);
    }

    @Override
    public List<String> shortcutFieldOrder() {
        return List.of("policy");
    }

    @Override
    public GatewayFilter apply(Config config) {
        return RateLimitGatewayFilters.rateLimit(config.getPolicy());
    }
}
