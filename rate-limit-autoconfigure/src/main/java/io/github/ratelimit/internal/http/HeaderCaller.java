package io.github.ratelimit.internal.http;

import io.github.ratelimit.internal.config.RateLimitProperties;
import io.github.ratelimit.internal.policy.Address;
import io.github.ratelimit.internal.policy.Caller;
import io.github.ratelimit.internal.policy.KeyPart;
import io.github.ratelimit.internal.security.UserNames;
import io.github.ratelimit.internal.security.Users;
import java.security.Principal;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.CollectionUtils;
import org.springframework.util.StringUtils;

/** Reads the key parts that HTTP requests and gRPC calls have in common: those of their headers, their user and their source. */
public abstract class HeaderCaller implements Caller {

    private final RateLimitProperties properties;

    protected HeaderCaller(RateLimitProperties properties) {
        this.properties = properties;
    }

    /** Returns the line of a header field that the application would read, or null. */
    protected abstract @Nullable String header(String name);

    protected abstract List<String> headerLines(String name);

    /** Returns the authenticated user, or null. */
    protected abstract @Nullable Principal principal();

    protected abstract RequestSource source();

    /** Returns a part that each protocol reads in its own way, or null. */
    protected abstract @Nullable String ownValue(KeyPart part);

    @Override
    public @Nullable String value(KeyPart part) {
        String value = switch (part.source()) {
            case API_KEY -> header(properties.apiKeyHeader());
            case HEADER -> header(part.name());
            case TOKEN -> SignIns.bearerToken(this::header);
            case USER -> user();
            case CLAIM -> Users.claim(principal(), part.name());
            default -> ownValue(part);
        };
        return StringUtils.hasLength(value) ? value : null;
    }

    private @Nullable String user() {
        Principal user = principal();
        return user == null ? null : UserNames.of(user);
    }

    @Override
    public final Address address() {
        return source().address();
    }

    @Override
    public boolean isAuthenticatedBy(KeyPart credential) {
        return SignIns.authenticated(credential, this::header, properties.apiKeyHeader(), this::principal);
    }

    @Override
    public final @Nullable String country() {
        String header = properties.regionHeader();
        // A proxy that appends its line leaves the caller's own in front.
        return header == null || !source().viaTrustedProxy() ? null : CollectionUtils.lastElement(headerLines(header));
    }
}
