package io.github.ratelimit.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.jwk.source.ImmutableSecret;
import java.util.Base64;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpStatus;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.crypto.password.PasswordEncoder;
import org.springframework.security.oauth2.jose.jws.MacAlgorithm;
import org.springframework.security.oauth2.jwt.JwsHeader;
import org.springframework.security.oauth2.jwt.JwtClaimsSet;
import org.springframework.security.oauth2.jwt.JwtEncoderParameters;
import org.springframework.security.oauth2.jwt.NimbusJwtDecoder;
import org.springframework.security.oauth2.jwt.NimbusJwtEncoder;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.authentication.HttpStatusEntryPoint;

/**
 * Spring Security with Basic, form login and signed JWTs. Paths with a {@code private} segment need a user. Any name
 * signs in with the password {@code secret}; {@code admin} has the role ADMIN.
 */
public class TestSecurity {

    private static final javax.crypto.SecretKey KEY = new javax.crypto.spec.SecretKeySpec(new byte[32], "HmacSHA256");

    /** Sees each password check, and can hold it up. */
    public static final class PasswordChecks {
        public final AtomicInteger count = new AtomicInteger();
        public volatile CompletableFuture<Void> gate = CompletableFuture.completedFuture(null);
    }

    public static String basic(String user, String password) {
        return "Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
    }

    public static String bearer(String subject, String tenant) {
        JwtClaimsSet claims =
                JwtClaimsSet.builder().subject(subject).claim("tenant", tenant).build();
        return "Bearer "
                + new NimbusJwtEncoder(new ImmutableSecret<>(KEY))
                        .encode(JwtEncoderParameters.from(
                                JwsHeader.with(MacAlgorithm.HS256).build(), claims))
                        .getTokenValue();
    }

    @Bean
    PasswordChecks passwordChecks() {
        return new PasswordChecks();
    }

    @Bean
    UserDetailsService users(PasswordChecks checks) {
        return name -> {
            checks.count.incrementAndGet();
            checks.gate.join();
            return User.withUsername(name)
                    .password("secret")
                    .roles(name.equals("admin") ? "ADMIN" : "USER")
                    .build();
        };
    }

    @Bean
    PasswordEncoder plainPasswords() {
        return new PasswordEncoder() {
            @Override
            public String encode(CharSequence raw) {
                return raw.toString();
            }

            @Override
            public boolean matches(CharSequence raw, String encoded) {
                return encoded.contentEquals(raw);
            }
        };
    }

    @Bean
    SecurityFilterChain chain(HttpSecurity http) {
        return http.csrf(csrf -> csrf.disable())
                .securityMatcher(request -> !request.getRequestURI().contains("open"))
                .authorizeHttpRequests(requests -> requests.requestMatchers(
                                request -> request.getRequestURI().contains("/private"))
                        .authenticated()
                        .anyRequest()
                        .permitAll())
                .httpBasic(Customizer.withDefaults())
                .formLogin(Customizer.withDefaults())
                .exceptionHandling(failures ->
                        failures.authenticationEntryPoint(new HttpStatusEntryPoint(HttpStatus.UNAUTHORIZED)))
                .oauth2ResourceServer(server -> server.jwt(
                        jwt -> jwt.decoder(NimbusJwtDecoder.withSecretKey(KEY).build())))
                .build();
    }
}
