package io.github.ratelimit.internal.gateway;

import io.github.ratelimit.gateway.RateLimitFilterFunctions;
import io.github.ratelimit.internal.servlet.MvcGateway;
import io.github.ratelimit.internal.setup.SettingsCheck;
import io.github.ratelimit.internal.webflux.FluxGateway;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.annotation.RegisterReflection;
import org.springframework.aot.hint.annotation.RegisterReflectionForBinding;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.cloud.gateway.filter.FilterDefinition;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.headers.HttpHeadersFilter;
import org.springframework.cloud.gateway.server.mvc.config.GatewayMvcProperties;
import org.springframework.cloud.gateway.server.mvc.filter.FilterSupplier;
import org.springframework.cloud.gateway.server.mvc.filter.HttpHeadersFilter.RequestHttpHeadersFilter;
import org.springframework.cloud.gateway.server.mvc.filter.HttpHeadersFilter.ResponseHttpHeadersFilter;
import org.springframework.cloud.gateway.server.mvc.filter.SimpleFilterSupplier;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.HttpHeaders;
import org.springframework.web.server.ServerWebExchange;

/** Both flavours of Spring Cloud Gateway. Routes name the filter even while rate limiting is disabled, so it always exists. */
@Configuration(proxyBeanMethods = false)
public final class GatewayConfiguration {

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @ConditionalOnClass(GatewayFilter.class)
    @RegisterReflectionForBinding(RateLimitGatewayFilterFactory.Config.class)
    static class WebFlux {
        @Bean
        RateLimitGatewayFilterFactory rateLimitGatewayFilterFactory() {
            return new RateLimitGatewayFilterFactory();
        }

        @Bean
        HttpHeadersFilter rateLimitUpstreamFields() {
            return new HttpHeadersFilter() {
                @Override
                public HttpHeaders filter(HttpHeaders upstream, ServerWebExchange exchange) {
                    return FluxGateway.mergeFields(upstream, exchange);
                }

                @Override
                public boolean supports(Type type) {
                    return type == Type.RESPONSE;
                }
            };
        }

        @Bean
        SettingsCheck rateLimitRouteFilterCheck(ObjectProvider<GatewayProperties> gateway) {
            return new RouteFilterCheck(() -> gateway.stream()
                    .flatMap(settings -> Stream.concat(
                            filtersOf("default-filters", settings.getDefaultFilters()),
                            settings.getRoutes().stream()
                                    .flatMap(route ->
                                            filtersOf("the route '" + route.getId() + "'", route.getFilters())))));
        }

        private static Stream<RouteFilterCheck.Filter> filtersOf(String where, List<FilterDefinition> filters) {
            return filters.stream()
                    .map(filter -> new RouteFilterCheck.Filter(where, filter.getName(), filter.getArgs()));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnClass(FilterSupplier.class)
    @RegisterReflection(
            classes = RateLimitFilterFunctions.class,
            memberCategories = MemberCategory.INVOKE_PUBLIC_METHODS)
    static class Mvc {
        @Bean
        FilterSupplier rateLimitFilterSupplier() {
            return new SimpleFilterSupplier(RateLimitFilterFunctions.class);
        }

        @Bean
        RequestHttpHeadersFilter rateLimitProxiedRequests() {
            return (headers, request) -> {
                MvcGateway.onProxying(request.servletRequest());
                return headers;
            };
        }

        @Bean
        ResponseHttpHeadersFilter rateLimitUpstreamFields() {
            return (upstream, response) -> MvcGateway.mergeFields(upstream);
        }

        @Bean
        SettingsCheck rateLimitRouteFilterCheck(ObjectProvider<GatewayMvcProperties> gateway) {
            return new RouteFilterCheck(() -> gateway.stream()
                    .flatMap(settings ->
                            Stream.concat(settings.getRoutes().stream(), settings.getRoutesMap().values().stream()))
                    .flatMap(route -> route.getFilters().stream()
                            .map(filter -> new RouteFilterCheck.Filter(
                                    "the route '" + route.getId() + "'", filter.getName(), filter.getArgs()))));
        }
    }
}
