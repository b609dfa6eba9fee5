package io.github.ratelimit.compatibility.http;

import org.springframework.context.annotation.Bean;
import org.springframework.security.authentication.InternalAuthenticationServiceException;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.config.annotation.method.configuration.EnableReactiveMethodSecurity;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.userdetails.ReactiveUserDetailsService;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.crypto.password.NoOpPasswordEncoder;
import org.springframework.security.crypto.password.PasswordEncoder;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.web.cors.CorsConfiguration;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The same users and rules on both stacks: /secure needs a user, who signs in by Basic or by the form at /login. */
final class Security {
    static final String ORIGIN = "https://shop.example";

    private Security() {}

    /** Everyone's password is "secret". The store of users is down for the user "broken". */
    private static UserDetails user(String name) {
        if (name.equals("broken")) {
            throw new InternalAuthenticationServiceException("down");
        }
        return User.withUsername(name)
                .password("secret")
                .roles(name.startsWith("vip") ? "VIP" : "USER")
                .build();
    }

    private static CorsConfiguration cors(String path) {
        CorsConfiguration cors = new CorsConfiguration();
        cors.addAllowedOrigin(ORIGIN);
        cors.addAllowedMethod("GET");
        return path.equals("/cors/by-security") ? cors : null;
    }

    @SuppressWarnings("deprecation")
    private static PasswordEncoder plainText() {
        return NoOpPasswordEncoder.getInstance();
    }

    @EnableMethodSecurity
    static class ForServlets {
        @Bean
        SecurityFilterChain chain(HttpSecurity http) throws Exception {
            return http.authorizeHttpRequests(rules -> rules.requestMatchers("/secure/**")
                            .authenticated()
                            .anyRequest()
                            .permitAll())
                    .httpBasic(Customizer.withDefaults())
                    .formLogin(Customizer.withDefaults())
                    .csrf(csrf -> csrf.disable())
                    .cors(cors -> cors.configurationSource(request -> cors(request.getRequestURI())))
                    .build();
        }

        @Bean
        UserDetailsService users() {
            return Security::user;
        }

        @Bean
        PasswordEncoder encoder() {
            return plainText();
        }

        @Bean
        io.github.ratelimit.KeyResolver tenant() {
            return request -> request.getHeader("X-Tenant");
        }
    }

    @EnableReactiveMethodSecurity
    static class ForWebFlux {
        @Bean
        SecurityWebFilterChain chain(ServerHttpSecurity http) {
            return http.authorizeExchange(rules -> rules.pathMatchers("/secure/**")
                            .authenticated()
                            .anyExchange()
                            .permitAll())
                    .httpBasic(Customizer.withDefaults())
                    .formLogin(Customizer.withDefaults())
                    .csrf(csrf -> csrf.disable())
                    .cors(cors -> cors.configurationSource(
                            exchange -> cors(exchange.getRequest().getPath().value())))
                    .build();
        }

        @Bean
        ReactiveUserDetailsService users() {
            return name -> Mono.fromSupplier(() -> user(name));
        }

        @Bean
        PasswordEncoder encoder() {
            return plainText();
        }

        /** It answers from another thread, as one that asks a database does. */
        @Bean
        io.github.ratelimit.reactive.KeyResolver tenant() {
            return exchange -> Mono.fromSupplier(
                            () -> exchange.getRequest().getHeaders().getFirst("X-Tenant"))
                    .subscribeOn(Schedulers.parallel());
        }
    }
}
