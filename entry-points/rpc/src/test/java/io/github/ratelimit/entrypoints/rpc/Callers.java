package io.github.ratelimit.entrypoints.rpc;

import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.security.oauth2.jwt.Jwt;

/** Tests share an app, and keep apart by calling from new addresses, which the trusted proxy on loopback reports. */
final class Callers {

    private static final AtomicInteger LAST = new AtomicInteger();

    private Callers() {}

    static String newAddress() {
        int number = LAST.incrementAndGet();
        return "198.18." + number / 256 + "." + number % 256;
    }

    /** Reads a token of the form {@code user.organisation}. The organisation is its scope too. */
    static Jwt decode(String token) {
        String organisation = token.substring(token.indexOf('.') + 1);
        return Jwt.withTokenValue(token)
                .header("alg", "none")
                .subject(token.substring(0, token.indexOf('.')))
                .claim("org", organisation)
                .claim("scope", organisation)
                .build();
    }
}
