package io.github.ratelimit.engine;

import io.github.ratelimit.Client;
import org.jspecify.annotations.Nullable;

/**
 * Which client and region a caller belongs to.
 *
 * @param doubted whether the client was matched by an address that may be a proxy's
 * @param lookupFailed whether the {@link ClientResolver} threw and has never answered for this caller
 * @param wastedLookup whether this call made the {@link ClientResolver} look for a client that does not exist
 */
record Match(
        @Nullable Client client, @Nullable String region, boolean doubted, boolean lookupFailed, boolean wastedLookup) {

    static final Match NONE = new Match(null, null, false, false, false);

    Match withoutClient() {
        return new Match(null, region, false, lookupFailed, wastedLookup);
    }

    @Nullable
    String clientName() {
        return client == null ? null : client.name();
    }
}
