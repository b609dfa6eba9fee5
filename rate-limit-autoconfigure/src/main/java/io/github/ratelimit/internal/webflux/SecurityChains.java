package io.github.ratelimit.internal.webflux;

import static java.util.Objects.requireNonNullElse;

import io.github.ratelimit.internal.adapter.PrivateFields;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.springframework.context.ApplicationContext;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.security.web.server.ServerAuthenticationEntryPoint;
import org.springframework.security.web.server.authentication.AuthenticationWebFilter;
import org.springframework.security.web.server.authentication.ServerAuthenticationFailureHandler;
import org.springframework.security.web.server.authentication.ServerAuthenticationSuccessHandler;
import org.springframework.security.web.server.authorization.ExceptionTranslationWebFilter;
import org.springframework.security.web.server.util.matcher.ServerWebExchangeMatcher;
import org.springframework.security.web.server.util.matcher.ServerWebExchangeMatchers;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;

/** Reactive Spring Security's filters. They publish no events and have no getters, so their handlers are read from fields. */
final class SecurityChains extends FluxSecurity {

    private final SingletonSupplier<List<SecurityWebFilterChain>> chains;
    private final SingletonSupplier<List<ServerWebExchangeMatcher>> loginForms;

    private SecurityChains(ApplicationContext context) {
        // Our filters are made before Spring Security's are.
        this.chains = SingletonSupplier.of(() -> context.getBeanProvider(SecurityWebFilterChain.class)
                .orderedStream()
                .toList());
        Class<?> anyRequest = ServerWebExchangeMatchers.anyExchange().getClass();
        this.loginForms = SingletonSupplier.of(() -> allFilters()
                .filter(AuthenticationWebFilter.class::isInstance)
                .map(filter -> PrivateFields.<ServerWebExchangeMatcher>get(filter, "requiresAuthenticationMatcher"))
                .filter(matcher -> !anyRequest.isInstance(matcher))
                .toList());
    }

    static FluxSecurity of(ApplicationContext context) {
        return new SecurityChains(context);
    }

    private Stream<WebFilter> allFilters() {
        return chains.obtain().stream()
                .flatMap(chain -> filtersOf(chain).stream())
                .distinct();
    }

    private static List<WebFilter> filtersOf(SecurityWebFilterChain chain) {
        return requireNonNullElse(Monos.now(chain.getWebFilters().collectList()), List.of());
    }

    @Override
    void watchLogins() {
        allFilters().forEach(filter -> {
            if (filter instanceof AuthenticationWebFilter authentication) {
                watch(authentication);
            } else if (filter instanceof ExceptionTranslationWebFilter denials) {
                watch(denials);
            }
        });
    }

    private static void watch(AuthenticationWebFilter filter) {
        ServerAuthenticationSuccessHandler onSuccess = PrivateFields.get(filter, "authenticationSuccessHandler");
        filter.setAuthenticationSuccessHandler((request, user) -> {
            tell(request.getExchange(), limited -> limited.ending.onCredentialsAccepted());
            return onSuccess.onAuthenticationSuccess(request, user);
        });
        ServerAuthenticationFailureHandler onFailure = PrivateFields.get(filter, "authenticationFailureHandler");
        filter.setAuthenticationFailureHandler((request, failure) -> {
            tell(request.getExchange(), limited -> limited.ending.onFailure(failure, limited.caller));
            return onFailure.onAuthenticationFailure(request, failure);
        });
    }

    private static void watch(ExceptionTranslationWebFilter filter) {
        ServerAuthenticationEntryPoint challenge = PrivateFields.get(filter, "authenticationEntryPoint");
        filter.setAuthenticationEntryPoint((exchange, failure) -> {
            tell(exchange, limited -> limited.ending.login.onAccessDenied(limited.caller::mayHaveCredentials));
            return challenge.commence(exchange, failure);
        });
    }

    private static void tell(ServerWebExchange exchange, Consumer<LimitedExchange> news) {
        LimitedExchange limited = LimitedExchange.of(exchange);
        if (limited != null) {
            news.accept(limited);
        }
    }

    @Override
    boolean isLoginForm(ServerWebExchange exchange) {
        return loginForms.obtain().stream().anyMatch(matcher -> {
            ServerWebExchangeMatcher.MatchResult result = Monos.now(matcher.matches(exchange));
            return result == null || result.isMatch();
        });
    }

    @Override
    boolean hasCustomFilter(ServerWebExchange exchange) {
        return filtersFor(exchange).stream()
                .anyMatch(filter -> isCustom(filter)
                        || (filter instanceof AuthenticationWebFilter
                                && isCustom(PrivateFields.get(filter, "authenticationConverter"))));
    }

    private static boolean isCustom(Object part) {
        return !part.getClass().getName().startsWith("org.springframework.");
    }

    @Override
    List<WebFilter> filtersFor(ServerWebExchange exchange) {
        return chains.obtain().stream()
                .filter(chain -> Boolean.TRUE.equals(Monos.now(chain.matches(exchange))))
                .findFirst()
                .map(SecurityChains::filtersOf)
                .orElse(List.of());
    }

    @Override
    void forEachFilter(BiConsumer<Object, Class<?>> action) {
        allFilters().forEach(filter -> action.accept(filter, ServerWebExchangeMatcher.class));
    }
}
