package io.github.ratelimit.sample;

import io.github.ratelimit.RateLimitContext;
import io.github.ratelimit.RateLimited;
import io.swagger.v3.oas.annotations.security.SecurityRequirement;
import java.security.Principal;
import java.util.Map;
import org.springframework.security.authentication.AuthenticationManager;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.annotation.authentication.configuration.AuthenticationConfiguration;
import org.springframework.security.core.Authentication;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** Signing in, and what a signed-in reader can do. */
@RestController
class AccountController {

    record Login(String username, String password) {}

    private final AuthenticationManager authentication;

    AccountController(AuthenticationConfiguration configuration) {
        this.authentication = configuration.getAuthenticationManager();
    }

    @RateLimited(policy = "sign-in", key = "#login.username")
    @PostMapping("/sign-in")
    String signIn(@RequestBody Login login, RateLimitContext limits) {
        Authentication user = authentication.authenticate(
                UsernamePasswordAuthenticationToken.unauthenticated(login.username(), login.password()));
        limits.reset("sign-in");
        return "Welcome, " + user.getName() + ".\n";
    }

    @SecurityRequirement(name = "reader")
    @GetMapping("/account")
    Map<String, String> account(Principal user) {
        return Map.of("name", user.getName());
    }
}
