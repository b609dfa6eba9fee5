package io.github.ratelimit.client;

import static java.util.Objects.requireNonNullElse;

import com.dynatrace.hash4j.hashing.HashStream64;
import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.github.ratelimit.RateLimitClock;
import java.net.URI;
import java.security.SecureRandom;
import java.util.List;
import java.util.Locale;
import org.springframework.http.HttpHeaders;

/** Keeps a {@link HostPacer} for each pair of host and credential. Only a digest of the credential is stored. */
final class HostPacers {

    static final int MAX_PACERS = 10_000;

    private final List<String> credentialHeaders;
    private final RateLimitClock clock;
    private final Hasher64 hasher = Hashing.komihash5_0(new SecureRandom().nextLong());

    /** Eviction is harmless, because a new pacer learns the limits again from its first response. */
    private final Cache<Long, HostPacer> pacers = Caffeine.newBuilder()
            .maximumSize(MAX_PACERS)
            .executor(Runnable::run)
            .build();

    HostPacers(List<String> credentialHeaders, RateLimitClock clock) {
        this.credentialHeaders = List.copyOf(credentialHeaders);
        this.clock = clock;
    }

    HostPacer of(URI uri, HttpHeaders headers) {
        int usualPort = "https".equalsIgnoreCase(uri.getScheme()) ? 443 : 80;
        HashStream64 digest = hasher.hashStream()
                .putString(host(uri))
                .putInt(uri.getPort() < 0 ? usualPort : uri.getPort())
                .putString(requireNonNullElse(uri.getRawUserInfo(), ""));
        for (String header : credentialHeaders) {
            digest.putString(requireNonNullElse(headers.getFirst(header), ""));
        }
        return pacers.get(digest.getAsLong(), absent -> new HostPacer(clock));
    }

    /**
     * Returns the host's name. {@link URI#getHost} is null for a name with an underscore, such as a container's, so the
     * authority is used then, including its port.
     */
    static String host(URI uri) {
        String authority = requireNonNullElse(uri.getRawAuthority(), "");
        return requireNonNullElse(uri.getHost(), authority.substring(authority.lastIndexOf('@') + 1))
                .toLowerCase(Locale.ROOT);
    }

    long size() {
        pacers.cleanUp();
        return pacers.estimatedSize();
    }
}
