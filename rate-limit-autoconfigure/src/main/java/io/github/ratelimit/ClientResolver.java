package io.github.ratelimit;

import org.jspecify.annotations.Nullable;

/**
 * Looks clients up, typically in a database. It is asked about callers that have an API key or are signed in, unless
 * {@code rate-limit.clients} lists that key or user.
 *
 * <p>Answers are cached for {@code rate-limit.client-cache}. If a look-up throws, the last answer for that identity
 * stands. With none, the default rates apply and quotas are counted but not enforced.
 */
@FunctionalInterface
public interface ClientResolver {

    /** Returns the client, or null if the identity belongs to none. */
    @Nullable
    Client resolve(Identity identity);

    /**
     * What is known of a caller. At least one part is present.
     *
     * @param apiKey the API key as sent, which nothing has verified
     * @param user the authenticated principal's name
     * @param clientName the key that code passed to {@link RateLimiter} for a policy with {@code key: client}
     */
    record Identity(
            @Nullable String apiKey,
            @Nullable String user,
            @Nullable String clientName) {

        @Override
        public String toString() {
            return "Identity[apiKey=" + (apiKey == null ? null : "(hidden)") + ", user=" + user + ", clientName="
                    + clientName + "]";
        }
    }
}
