package io.github.ratelimit.sample;

import java.util.Collection;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.http.HttpStatus;
import org.springframework.security.authorization.AuthorizationDecision;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configurers.AbstractHttpConfigurer;
import org.springframework.security.config.http.SessionCreationPolicy;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.authentication.HttpStatusEntryPoint;

/** Partners show an API key. Readers sign in with HTTP Basic. */
@Configuration(proxyBeanMethods = false)
class SecurityConfiguration {

    /** Passwords are checked only on the paths that the policy {@code passwords} covers. */
    @Bean
    SecurityFilterChain readerSecurity(HttpSecurity http) {
        return stateless(http)
                .securityMatcher("/account/**", "/sign-in")
                .authorizeHttpRequests(requests -> requests.requestMatchers("/sign-in")
                        .permitAll()
                        .anyRequest()
                        .authenticated())
                .httpBasic(Customizer.withDefaults())
                .build();
    }

    @Bean
    SecurityFilterChain partnerSecurity(HttpSecurity http, Environment environment) {
        Collection<String> apiKeys = Binder.get(environment)
                .bindOrCreate("bookshop.api-keys", Bindable.mapOf(String.class, String.class))
                .values();
        return stateless(http)
                .securityMatcher("/partner/**")
                .authorizeHttpRequests(requests -> requests.anyRequest()
                        .access((user, call) -> new AuthorizationDecision(
                                apiKeys.contains(call.getRequest().getHeader("X-API-Key")))))
                .exceptionHandling(failures ->
                        failures.authenticationEntryPoint(new HttpStatusEntryPoint(HttpStatus.UNAUTHORIZED)))
                .build();
    }

    private static HttpSecurity stateless(HttpSecurity http) {
        return http.csrf(AbstractHttpConfigurer::disable)
                .sessionManagement(sessions -> sessions.sessionCreationPolicy(SessionCreationPolicy.STATELESS));
    }

    @Bean
    UserDetailsService readers() {
        return new InMemoryUserDetailsManager(
                User.withUsername("reader").password("{noop}demo").build(),
                User.withUsername("critic").password("{noop}demo").build());
    }
}
