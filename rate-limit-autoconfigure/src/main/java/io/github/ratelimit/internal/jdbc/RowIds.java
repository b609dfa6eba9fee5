package io.github.ratelimit.internal.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ratelimit.internal.policy.InvalidSettingException;
import io.github.ratelimit.internal.policy.Key;
import io.github.ratelimit.internal.store.shared.KeyDigests;
import java.net.URLEncoder;
import org.jspecify.annotations.Nullable;

/** Names the rows of one namespace. The names outlast a release, and are ASCII, so that every database orders them alike. */
final class RowIds {

    /** Leaves room for the rest of an id within the column's 255 characters. */
    private static final int LONGEST_NAMESPACE = 180;

    private final KeyDigests digests;
    private final String prefix;

    RowIds(String namespace, @Nullable String secret) {
        // Encoded, because a colon could reach into another namespace.
        String encoded = URLEncoder.encode(namespace, UTF_8);
        InvalidSettingException.require(
                encoded.length() <= LONGEST_NAMESPACE,
                "",
                "The namespace is too long for the database: URL-encoded, it has more than " + LONGEST_NAMESPACE
                        + " characters.",
                "Set rate-limit.jdbc.namespace to a shorter name.");
        this.digests = new KeyDigests(namespace, secret);
        this.prefix = encoded + ":";
    }

    String state(String policy, Key key) {
        return prefix + KeyDigests.asText(digests.of(policy, key));
    }

    String lastReply(long node) {
        return internal(Long.toHexString(node));
    }

    String liveChanges() {
        return internal("changes");
    }

    /** Returns an id that no client has, and that no secret changes. */
    String internal(String name) {
        return prefix + "@" + name;
    }
}
